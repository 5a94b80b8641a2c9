//! Finds the descendants of a child process that have left its process group. A system without
//! `/proc` has none.

use std::path::Path;
use std::time::Duration;

use rustix::process::Pid;

/// `/proc/PID/environ` is empty during `execve`, so a running process is read this many times.
const MAX_ENVIRONMENT_READS: usize = 20;

/// Identifies the descendants of one child process.
pub struct ProcessTree {
    pub leader: u32,
    start_time: u64,
    /// The name of an environment variable that only this tree has. It survives `setsid`.
    pub marker: String,
}

#[derive(Debug, PartialEq)]
struct ProcessStatus {
    is_running: bool,
    group: u32,
    session: u32,
    start_time: u64,
}

impl ProcessTree {
    pub fn new(leader: u32, marker: String) -> Self {
        let status = read_status(&Path::new("/proc").join(leader.to_string()));
        Self { leader, start_time: status.map_or(0, |status| status.start_time), marker }
    }

    pub fn list_members_outside_group(&self) -> impl Iterator<Item = Pid> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            // rustix's `getsid` is unsound for init and kernel threads, whose session is 0.
            let status = read_status(&entry.path())?;
            let is_member = status.group != self.leader
                && (status.session == self.leader
                    || status.start_time >= self.start_time && self.has_marker(&entry.path()));
            is_member.then_some(pid)
        })
    }

    fn has_marker(&self, directory: &Path) -> bool {
        for _ in 0..MAX_ENVIRONMENT_READS {
            let was_running = read_status(directory).is_some_and(|status| status.is_running);
            let Ok(environment) = std::fs::read(directory.join("environ")) else { break };
            if !environment.is_empty() || !was_running {
                let mut variables = environment.split(|byte| *byte == 0);
                return variables.any(|variable| variable.starts_with(self.marker.as_bytes()));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        false
    }
}

fn read_status(directory: &Path) -> Option<ProcessStatus> {
    parse_status(&std::fs::read_to_string(directory.join("stat")).ok()?)
}

/// `stat` has the format `pid (name) state parent group session ...`, where the name is arbitrary text.
fn parse_status(stat: &str) -> Option<ProcessStatus> {
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').take(20).collect();
    let [state, _, group, session, .., start_time] = fields[..] else { return None };
    Some(ProcessStatus {
        is_running: matches!(state, "R" | "D") && session != "0",
        group: group.parse().ok()?,
        session: session.parse().ok()?,
        start_time: start_time.parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn status_fields_follow_the_last_parenthesis() {
        let stat = "9 (a) S 1 9 70 ) R 1 72 71 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 5150 4096";
        let expected = ProcessStatus { is_running: true, group: 72, session: 71, start_time: 5150 };
        assert_eq!(parse_status(stat), Some(expected));
        assert_eq!(parse_status(""), None);
    }
}
