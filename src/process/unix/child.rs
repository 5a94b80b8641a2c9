//! A child process in its own session, which is terminated when it is dropped or this process exits.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use socket2::Socket;
use tempfile::TempDir;

use super::descendants::ProcessTree;
use super::descriptors::pass_descriptors;
use super::spawn::spawn_detached;

/// The time between SIGTERM and SIGKILL.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Waits for EOF on the pipe from this process, which occurs even on SIGKILL, then terminates the
/// session `$1` and the processes with the environment variable `$3`, and deletes the directory `$2`.
const REAPER_SCRIPT: &str = r#"read -r _
members=$({ grep -ls ") . [0-9]* [0-9]* $1 [^)]*\$" /proc/[0-9]*/stat; grep -ls "$3=" /proc/[0-9]*/environ; } | cut -d/ -f3)
kill -s TERM -- "-$1" $members
[ -z "$members" ] && ! kill -s 0 -- "-$1" || { sleep 0.5; kill -s KILL -- "-$1" $members; }
[ -z "$2" ] || rm -rf -- "$2""#;

pub struct Child {
    process: process::Child,
    tree: ProcessTree,
    reaper: process::Child,
    temp_directory: Option<TempDir>,
    /// Prevents further signals, each of which scans `/proc`.
    is_killed: bool,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Self::spawn_with_temp_directory(command, None)
    }

    /// Like [`spawn`](Self::spawn), and deletes `temp_directory` after the child has exited.
    pub fn spawn_with_temp_directory(
        command: &mut Command,
        temp_directory: Option<TempDir>,
    ) -> io::Result<Self> {
        let marker = format!(
            "TDSCRIPT_PROCESS_{:016X}",
            getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?
        );
        command.env(&marker, "1");
        // A process group is not enough: `timeout` and shells with job control create their own groups.
        let mut process = spawn_detached(command)?;
        let tree = ProcessTree::new(process.id(), marker);
        let reaper = spawn_reaper(&tree, temp_directory.as_ref(), Stdio::piped(), Stdio::null())
            .inspect_err(|_| drop(process.kill()))?;
        Ok(Self { process, tree, reaper, temp_directory, is_killed: false })
    }

    /// Also returns a pipe to the child and a pipe from it, which are its file descriptors 3 and 4.
    /// Only Windows needs `_handles_switch`.
    pub fn spawn_with_pipes(
        mut command: Command,
        temp_directory: TempDir,
        _handles_switch: &str,
    ) -> io::Result<(Self, PipeWriter, PipeReader)> {
        let ((child_reader, writer), (reader, child_writer)) = (io::pipe()?, io::pipe()?);
        pass_descriptors(&mut command, [OwnedFd::from(child_reader), child_writer.into()])?;
        Ok((Self::spawn_with_temp_directory(&mut command, Some(temp_directory))?, writer, reader))
    }

    /// Lets the child outlive this process, until the other end of `liveness_pipe` is closed.
    pub fn detach(mut self, liveness_pipe: Socket) -> io::Result<()> {
        let liveness_pipe = OwnedFd::from(liveness_pipe);
        // The reaper keeps stdout open: writing to a pipe with no reader would raise SIGPIPE.
        let stdout = self.process.stdout.take().map_or_else(Stdio::null, Stdio::from);
        let new_reaper =
            spawn_reaper(&self.tree, self.temp_directory.as_ref(), liveness_pipe.into(), stdout)?;
        let mut old_reaper = std::mem::replace(&mut self.reaper, new_reaper);
        old_reaper.kill().and_then(|()| old_reaper.wait())?;
        // Reap the child if this process is still running when the reaper exits.
        std::thread::spawn(move || {
            let _ = self.reaper.wait();
            drop(self);
        });
        Ok(())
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
        test_kill_process_group(Pid::from_child(&self.process)).is_ok()
            || self.tree.list_members_outside_group().next().is_some()
    }

    /// Kills the process and its descendants with no grace period.
    pub fn kill(&mut self) {
        self.send_signal(Signal::KILL);
        self.is_killed = true;
        let _ = self.process.wait();
    }

    fn send_signal(&self, signal: Signal) {
        if self.is_killed {
            return;
        }
        // The group may be empty by now.
        let _ = kill_process_group(Pid::from_child(&self.process), signal);
        for pid in self.tree.list_members_outside_group() {
            let _ = kill_process(pid, signal);
        }
    }
}

fn spawn_reaper(
    tree: &ProcessTree,
    temp_directory: Option<&TempDir>,
    liveness_pipe: Stdio,
    child_stdout: Stdio,
) -> io::Result<process::Child> {
    Command::new("/bin/sh")
        .args(["-c", REAPER_SCRIPT, "tdscript-reaper", &tree.leader.to_string()])
        .arg(temp_directory.map_or(Path::new(""), TempDir::path))
        .arg(&tree.marker)
        .stdin(liveness_pipe)
        .stdout(child_stdout)
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
}

impl Drop for Child {
    fn drop(&mut self) {
        self.send_signal(Signal::TERM);
        let expires_at = Instant::now() + GRACE_PERIOD;
        while self.get_exit_status().is_none() && Instant::now() < expires_at {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.kill();
        drop(self.temp_directory.take());
        let _ = self.reaper.kill();
        let _ = self.reaper.wait();
    }
}
