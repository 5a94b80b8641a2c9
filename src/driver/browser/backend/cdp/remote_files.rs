//! File transfer to and from a browser that has a different file system.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::commands::{CallArgument, CallFunctionOn, Evaluate, ResolveNode, SetFileInputFiles};
use super::connection::Connection;
use super::runtime::RemoteObject;
use crate::deadline::Deadline;
use crate::driver::browser::backend::wire::{Command, decode_base64};
use crate::driver::browser::backend::{NodeReference, ObjectHandle};
use crate::error::{Error, Result};

/// Below the message size limits of proxies and grids, and small enough not to delay the heartbeat.
const CHUNK_BYTES: u64 = 512 << 10;
/// The page buffers an upload in memory.
const MAX_UPLOAD_BYTES: u64 = 256 << 20;

const START_UPLOAD: &str =
    "function () { return { input: this, chunks: [], transfer: new DataTransfer() }; }";
const APPEND_CHUNK: &str = "function (chunk) {
    const text = atob(chunk), bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    this.chunks.push(bytes);
}";
const FINISH_FILE: &str = "function ({ name, type }) { this.transfer.items.add(new File(this.chunks.splice(0), name, { type })); }";
const FINISH_UPLOAD: &str = "function () {
    this.input.files = this.transfer.files;
    this.input.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
    this.input.dispatchEvent(new Event('change', { bubbles: true }));
}";
const READ_CHUNK: &str = "async function ([start, end]) {
    const bytes = new Uint8Array(await this.slice(start, end).arrayBuffer());
    return btoa(bytes.reduce((text, byte) => text + String.fromCharCode(byte), ''));
}";

/// Sends commands to one session, waiting for each response.
struct BlockingSession<'a> {
    connection: &'a Connection,
    session_id: &'a str,
    deadline: &'a Deadline,
}

/// Constructs `files` in the page, and assigns them to the file input `input`.
pub fn upload_files(
    connection: &Connection,
    session_id: &str,
    input: &NodeReference,
    files: &[PathBuf],
    deadline: &Deadline,
) -> Result<()> {
    let session = BlockingSession { connection, session_id, deadline };
    let input = session.send(ResolveNode { backend_node_id: input, execution_context_id: None })?;
    let upload =
        session.call_function(&require_handle(input.object)?, START_UPLOAD, Value::Null)?;
    let upload = require_handle(upload)?;
    for path in files {
        let read_error =
            |cause| Error::script(format!("Cannot upload {}: {cause}.", path.display()));
        let file = std::fs::File::open(path).map_err(read_error)?;
        let byte_count = file.metadata().map_err(read_error)?.len();
        if byte_count > MAX_UPLOAD_BYTES {
            let cause =
                format!("it has {byte_count} bytes, and the limit with `connect` is 256 MiB");
            return Err(read_error(std::io::Error::other(cause)));
        }
        let mut chunk = Vec::new();
        while (&file).take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(read_error)? > 0 {
            session.call_function(&upload, APPEND_CHUNK, BASE64_STANDARD.encode(&chunk).into())?;
            chunk.clear();
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let media_type = mime_guess::from_path(path).first_raw().unwrap_or_default();
        session.call_function(&upload, FINISH_FILE, json!({ "name": name, "type": media_type }))?;
    }
    session.call_function(&upload, FINISH_UPLOAD, Value::Null).map(drop)
}

/// CDP has no command that reads a file, but a page can read one that is assigned to a file input.
pub fn copy_remote_file(
    connection: &Connection,
    session_id: &str,
    remote_path: &str,
    local_path: &Path,
    deadline: &Deadline,
) -> Result<()> {
    let session = BlockingSession { connection, session_id, deadline };
    let expression = "Object.assign(document.createElement('input'), { type: 'file' })";
    let command =
        Evaluate { expression, await_promise: false, user_gesture: false, unique_context_id: None };
    let input = require_handle(session.send(command)?.result)?;
    let files = &[remote_path.into()];
    session.send(SetFileInputFiles { files, object_id: Some(&input), backend_node_id: None })?;
    let blob =
        session.call_function(&input, "function () { return this.files[0]; }", Value::Null)?;

    let write_error = |cause| Error::infrastructure(format!("Cannot save the download: {cause}."));
    let mut file = std::fs::File::create(local_path).map_err(write_error)?;
    let (blob, mut start) = (require_handle(blob)?, 0);
    loop {
        let range = json!([start, start + CHUNK_BYTES]);
        let data = session.call_function(&blob, READ_CHUNK, range)?.into_string();
        let chunk = decode_base64(&data.unwrap_or_default())?;
        file.write_all(&chunk).map_err(write_error)?;
        if (chunk.len() as u64) < CHUNK_BYTES {
            return Ok(());
        }
        start += CHUNK_BYTES;
    }
}

impl BlockingSession<'_> {
    fn send<C: Command>(&self, command: C) -> Result<C::Output> {
        self.connection.send(self.session_id, command).wait(self.deadline)
    }

    fn call_function(
        &self,
        receiver: &ObjectHandle,
        function: &str,
        argument: Value,
    ) -> Result<RemoteObject> {
        let command = CallFunctionOn {
            function_declaration: function,
            arguments: vec![CallArgument { value: &argument }],
            await_promise: true,
            object_id: Some(receiver),
            unique_context_id: None,
        };
        let response =
            self.connection.send(self.session_id, command).wait_for_response(self.deadline)?;
        let evaluation = response.map_err(|message| Error::action("", message))?;
        match evaluation.exception_details {
            Some(details) => Err(Error::action("", details.into_description())),
            None => Ok(evaluation.result),
        }
    }
}

fn require_handle(object: RemoteObject) -> Result<ObjectHandle> {
    object.object_id.ok_or_else(|| {
        Error::infrastructure("Cannot transfer the file: the browser returned no `objectId`.")
    })
}
