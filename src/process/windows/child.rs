//! A child process in its own job object, which is terminated when it is dropped or this process exits.

use std::io::{self, PipeReader, PipeWriter};
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::process::{self, Command, ExitStatus};
use std::time::{Duration, Instant};

use socket2::Socket;
use tempfile::TempDir;
use windows_sys::Win32::System::Threading::CREATE_SUSPENDED;

use super::job_object::JobObject;
use super::spawn::spawn_with_handles;

/// The timeout for terminated processes to exit. Until then, their files cannot be deleted.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    /// `ResumeThread` needs the main thread's handle, which `std` does not expose.
    fn NtResumeProcess(process: RawHandle) -> i32;
}

pub struct Child {
    process: process::Child,
    job: JobObject,
    _temp_directory: Option<TempDir>,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_with_temp_directory(command, None)
    }

    /// Like [`spawn`](Self::spawn), and deletes `temp_directory` when the child is dropped.
    pub fn spawn_with_temp_directory(
        command: &mut Command,
        temp_directory: Option<TempDir>,
    ) -> io::Result<Self> {
        Self::spawn_in_job(command, temp_directory, Vec::new())
    }

    /// Also returns a pipe to the child and a pipe from it. The child receives the handles of its
    /// ends in the argument `handles_switch=READ,WRITE`.
    pub fn spawn_with_pipes(
        mut command: Command,
        temp_directory: TempDir,
        handles_switch: &str,
    ) -> io::Result<(Self, PipeWriter, PipeReader)> {
        let ((child_reader, writer), (reader, child_writer)) = (io::pipe()?, io::pipe()?);
        let handles: [OwnedHandle; 2] = [child_reader.into(), child_writer.into()];
        let [read, write] = handles.each_ref().map(|handle| handle.as_raw_handle().addr());
        command.arg(format!("{handles_switch}={read},{write}"));
        let child = Self::spawn_in_job(&mut command, Some(temp_directory), handles.into())?;
        Ok((child, writer, reader))
    }

    fn spawn_in_job(
        command: &mut Command,
        temp_directory: Option<TempDir>,
        handles: Vec<OwnedHandle>,
    ) -> io::Result<Self> {
        let job = JobObject::new()?;
        // It is suspended until it is in the job, so that no descendant starts outside the job.
        let mut process = spawn_with_handles(command, CREATE_SUSPENDED, handles)?;
        (job.assign_process(&process).and_then(|()| resume_process(&process)))
            .inspect_err(|_| drop(process.kill()))?;
        Ok(Self { process, job, _temp_directory: temp_directory })
    }

    /// Fails if a process is still running, because the job cannot outlive this process.
    pub fn detach(self, _liveness_pipe: Socket) -> io::Result<()> {
        let message = "on Windows, a background process cannot outlive its run";
        match self.wait_for_job() {
            true => Ok(()),
            false => Err(io::Error::new(io::ErrorKind::Unsupported, message)),
        }
    }

    /// The underlying process, for its pid and its pipes.
    pub fn process(&mut self) -> &mut process::Child {
        &mut self.process
    }

    /// Returns the exit status, or `None` while the process is running.
    pub fn get_exit_status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    /// Whether the process or any descendant is still running.
    pub fn has_live_processes(&self) -> bool {
        self.job.count_live_processes().is_ok_and(|count| count > 0)
    }

    /// Kills the process and its descendants.
    pub fn kill(&mut self) {
        if self.job.terminate_processes().is_ok() {
            let _ = self.process.wait();
            self.wait_for_job();
        }
    }

    /// Returns whether every process exits within `EXIT_TIMEOUT`.
    fn wait_for_job(&self) -> bool {
        let expires_at = Instant::now() + EXIT_TIMEOUT;
        while self.has_live_processes() && Instant::now() < expires_at {
            std::thread::sleep(Duration::from_millis(1));
        }
        !self.has_live_processes()
    }
}

fn resume_process(process: &process::Child) -> io::Result<()> {
    // SAFETY: the handle is open.
    match unsafe { NtResumeProcess(process.as_raw_handle()) } {
        0.. => Ok(()),
        status => Err(io::Error::other(format!("NtResumeProcess failed with status {status:#x}"))),
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}
