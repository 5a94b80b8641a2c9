//! A project's records of its persistent sandboxes: one file each in `.tdscript/sandboxes`, and the
//! id of the most recently used one in `.tdscript/last-sandbox`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{read_text, write_atomically, write_private};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SandboxRecord {
    /// The value for `sandbox_id`. A cloud sandbox has the id that its provider assigned.
    pub id: String,
    #[serde(rename = "started")]
    pub started_at: Timestamp,
    /// When the sandbox terminates itself. `None` while a run is using it.
    #[serde(rename = "ends")]
    pub expires_at: Option<Timestamp>,
    /// The test that failed in the sandbox. Its state is then preserved, and no other test reuses it.
    pub failed_test: Option<String>,
    #[serde(rename = "place")]
    pub location: SandboxLocation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum SandboxLocation {
    /// On the local machine, reachable through its daemon's `socket`.
    Local { socket: PathBuf },
    /// `details` holds what the provider needs to reconnect to the machine or to stop it.
    Cloud { provider: String, details: BTreeMap<String, String> },
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Debug, Clone)]
pub struct SandboxRegistry {
    data_directory: PathBuf,
}

impl SandboxRecord {
    pub fn new(id: String, location: SandboxLocation) -> Self {
        Self { id, started_at: Timestamp::now(), expires_at: None, failed_test: None, location }
    }
}

impl SandboxRegistry {
    /// `data_directory` is the project's `.tdscript` directory.
    pub fn new(data_directory: &Path) -> Self {
        Self { data_directory: data_directory.into() }
    }

    /// The file is readable only by its owner and ignored by git, so it can hold access credentials.
    pub fn save_record(&self, record: &SandboxRecord) -> Result<()> {
        let path = self.get_record_path(&record.id)?;
        let json = serde_json::to_vec_pretty(&Versioned { version: VERSION, content: record });
        let json = json.map_err(|cause| {
            Error::infrastructure(format!("Cannot write {}: {cause}.", path.display()))
        })?;
        write_atomically(&path.with_file_name(".gitignore"), b"*\n")?;
        write_private(&path, &json)
    }

    /// A record can outlive its sandbox if the sandbox was killed.
    pub fn load_record(&self, id: &str) -> Result<Option<SandboxRecord>> {
        let path = self.get_record_path(id)?;
        let text = match read_text(&path, MAX_BYTES) {
            Err(_) if !path.exists() => return Ok(None),
            text => text?,
        };
        let build_error = |reason: String| {
            Error::infrastructure(format!("{} {reason}.", path.display()))
                .with_help("Delete the file. The sandbox terminates when its TTL expires.")
        };
        let parse_error = |cause: serde_json::Error| build_error(format!("is invalid: {cause}"));
        let Versioned { version, content } = serde_json::from_str(&text).map_err(parse_error)?;
        if version != VERSION {
            let reason = format!(
                "has format version {version}, but this tdscript supports version {VERSION}"
            );
            return Err(build_error(reason));
        }
        serde_json::from_value(content).map(Some).map_err(parse_error)
    }

    /// Returns all records, newest first.
    pub fn list_records(&self) -> Result<Vec<SandboxRecord>> {
        let files = std::fs::read_dir(self.data_directory.join("sandboxes")).into_iter().flatten();
        let names = files.flatten().filter_map(|file| file.file_name().into_string().ok());
        let records =
            names.filter_map(|name| self.load_record(name.strip_suffix(".json")?).transpose());
        let mut records = records.collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| std::cmp::Reverse(record.started_at));
        Ok(records)
    }

    pub fn remove_record(&self, id: &str) {
        // The daemon and a command may both remove the record.
        let _ = self.get_record_path(id).map(std::fs::remove_file);
    }

    pub fn get_last_id(&self) -> Option<String> {
        let text = read_text(&self.data_directory.join("last-sandbox"), MAX_BYTES).ok()?;
        Some(text.trim().to_owned()).filter(|id| !id.is_empty())
    }

    pub fn set_last_id(&self, id: &str) -> Result<()> {
        write_atomically(&self.data_directory.join("last-sandbox"), format!("{id}\n").as_bytes())
    }

    fn get_record_path(&self, id: &str) -> Result<PathBuf> {
        if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(Error::script(format!("{id:?} is not a sandbox's id."))
                .with_help("`tdscript sandbox list` prints the ids."));
        }
        Ok(self.data_directory.join(format!("sandboxes/{id}.json")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_a_record_and_rejects_other_versions() {
        let directory = tempfile::tempdir().unwrap();
        let registry = SandboxRegistry::new(directory.path());
        let details = BTreeMap::from([("region".into(), "eu-west-1".into())]);
        let record = SandboxRecord::new(
            "i-0abc".into(),
            SandboxLocation::Cloud { provider: "ec2".into(), details },
        );
        registry.save_record(&record).unwrap();
        assert_eq!(registry.list_records().unwrap(), [record]);
        assert!(registry.load_record("../i-0abc").is_err());

        std::fs::write(directory.path().join("sandboxes/i-0abc.json"), r#"{"version": 2}"#)
            .unwrap();
        assert!(registry.load_record("i-0abc").unwrap_err().message().contains("format version 2"));
        registry.remove_record("i-0abc");
        assert_eq!(registry.load_record("i-0abc").unwrap(), None);
    }

    #[test]
    fn version_1_keys_are_stable() {
        let stored = serde_json::json!({
            "id": "local-1",
            "started": "2026-01-01T00:00:00Z",
            "ends": "2026-01-01T00:01:00Z",
            "failed_test": null,
            "place": { "kind": "local", "socket": "/run/sandbox" },
        });
        let record: SandboxRecord = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::to_value(record).unwrap(), stored);
    }
}
