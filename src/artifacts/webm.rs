//! Encodes frames as a WebM video with ffmpeg.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::frame::MaskedFrame;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::process::run_to_completion;
use crate::vision;

const LAST_FRAME_DURATION_MS: f64 = 1000.0;
const ENCODING_TIMEOUT: Duration = Duration::from_secs(60);
const JPEG_QUALITY: u8 = 80;
const FFMPEG_ARGUMENTS: &str = "-v error -y -f concat -i list -vsync vfr -c:v libvpx \
    -pix_fmt yuv420p -deadline realtime -cpu-used 8 -crf 10 -b:v 2M -threads 1";

pub fn encode_webm(
    ffmpeg: &Path,
    frames: &[MaskedFrame],
    output_path: &Path,
    deadline: &Deadline,
) -> Result<()> {
    let to_error =
        |cause: &str| Error::infrastructure(format!("ffmpeg failed to encode the video: {cause}"));
    let directory = tempfile::tempdir().map_err(|cause| to_error(&cause.to_string()))?;
    // ffmpeg requires one image format for all frames.
    let uses_png = frames.iter().all(MaskedFrame::is_png);
    let mut list = String::new();
    for (index, frame) in frames.iter().enumerate() {
        let name = format!("{index}.{}", if uses_png { "png" } else { "jpeg" });
        let bytes = match frame.is_png() && !uses_png {
            true => vision::encode_jpeg(&vision::decode_image(&frame.bytes)?, JPEG_QUALITY)?.into(),
            false => frame.bytes.clone(),
        };
        write_atomically(&directory.path().join(&name), &bytes)?;
        let duration_ms = frames
            .get(index + 1)
            .map_or(LAST_FRAME_DURATION_MS, |next| next.offset_ms - frame.offset_ms);
        let _ = writeln!(list, "file {name}\nduration {:.3}", duration_ms / 1000.0);
        if index + 1 == frames.len() {
            // ffmpeg ignores the duration of the last entry.
            let _ = writeln!(list, "file {name}");
        }
    }
    write_atomically(&directory.path().join("list"), list.as_bytes())?;
    let mut command = Command::new(ffmpeg);
    command.current_dir(directory.path()).args(FFMPEG_ARGUMENTS.split(' ')).arg(output_path);
    match run_to_completion(&mut command, ENCODING_TIMEOUT, deadline)? {
        output if output.code == 0 => Ok(()),
        output => Err(to_error(output.stderr.trim())),
    }
}
