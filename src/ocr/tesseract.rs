//! Runs the Tesseract executable on an image.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use image::imageops::{FilterType, grayscale, replace};
use image::{DynamicImage, GrayImage, Luma, RgbImage};

use super::preprocess::extract_foreground;
use super::word::Word;
use crate::config::Environment;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::geometry::{Point, Rect};
use crate::process::run_to_completion;

/// Tesseract is trained on printed text, whose glyphs have more pixels than those on a screen.
const UPSCALE_FACTOR: u32 = 2;

/// Tesseract misreads text that touches the edge of the image.
const MARGIN: u32 = 8;

const OCR_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, Clone)]
pub struct Tesseract {
    executable: PathBuf,
    languages: Vec<String>,
}

impl Tesseract {
    pub fn find(environment: &Environment, languages: &[String]) -> Result<Self> {
        let executable = environment.find_program("tesseract").ok_or_else(|| {
            Error::infrastructure(
                "OCR of a window with no accessibility tree requires `tesseract`, which is not on PATH.",
            )
            .with_help("On Debian or Ubuntu, run `sudo apt install tesseract-ocr`.")
        })?;
        Ok(Self { executable, languages: languages.to_vec() })
    }

    /// Returns an error unless Tesseract runs and has the data for every language.
    pub fn check_installation(&self, deadline: &Deadline) -> Result<()> {
        self.run_tesseract(GrayImage::new(MARGIN, MARGIN), deadline).map(drop)
    }

    pub(super) fn recognize_words(
        &self,
        image: &RgbImage,
        deadline: &Deadline,
    ) -> Result<Vec<Word>> {
        let foreground = extract_foreground(&grayscale(image));
        let dark_pixels = foreground.enumerate_pixels().filter(|(_, _, pixel)| pixel[0] < u8::MAX);
        let dark_pixels = dark_pixels.map(|(x, y, _)| Rect::new(x.into(), y.into(), 1.0, 1.0));
        let Some(area) = dark_pixels.reduce(Rect::union).map(|area| area.inflate(MARGIN.into()))
        else {
            return Ok(Vec::new());
        };
        let mut page =
            GrayImage::from_pixel(area.width as u32, area.height as u32, Luma([u8::MAX]));
        replace(&mut page, &foreground, -area.x as i64, -area.y as i64);
        let mut words = self.run_tesseract(page, deadline)?;
        for word in &mut words {
            word.rect = word.rect.translate(Point { x: area.x, y: area.y });
        }
        flag_truncated_words(&mut words, &foreground);
        Ok(words)
    }

    fn run_tesseract(&self, page: GrayImage, deadline: &Deadline) -> Result<Vec<Word>> {
        let (width, height) = (page.width() * UPSCALE_FACTOR, page.height() * UPSCALE_FACTOR);
        let page = DynamicImage::from(page).resize_exact(width, height, FilterType::CatmullRom);
        let file = tempfile::NamedTempFile::new().and_then(|mut file| {
            writeln!(file, "P5 {width} {height} 255")?;
            file.write_all(page.as_bytes()).map(|()| file)
        });
        let file = file.map_err(|cause| {
            Error::infrastructure(format!("Cannot write an image for OCR: {cause}."))
        })?;

        let mut command = Command::new(&self.executable);
        command.arg(file.path()).args(["-", "-l", &self.languages.join("+")]);
        command.args(["--psm", "11", "--dpi", "192"]);
        command.args(["-c", "tessedit_create_tsv=1", "-c", "tessedit_do_invert=0"]);
        // Its threads would only compete with the other workers.
        let output =
            run_to_completion(command.env("OMP_THREAD_LIMIT", "1"), OCR_TIMEOUT, deadline)?;
        // Tesseract exits with 0 when a language is missing, as long as another one loads.
        if output.code != 0 || output.stderr.contains("Failed loading language") {
            return Err(Error::infrastructure(format!("OCR failed: {}", output.stderr.trim()))
                .with_help(
                    "Install the data for each of `ocr_languages`, such as the package `tesseract-ocr-deu`.",
                ));
        }
        Ok(output.stdout.lines().filter_map(parse_word).collect())
    }
}

/// Sets the confidence to 0 for each word with unrecognized foreground pixels beside it. Tesseract's
/// confidence stays high when it skips a sign or a digit at the end of a word.
fn flag_truncated_words(words: &mut [Word], foreground: &GrayImage) {
    let recognized_bounds: Vec<_> = words.iter().map(|word| word.rect.inflate(1.0)).collect();
    for word in words {
        let Rect { x, y, width, height } = word.rect;
        let columns = (x - 0.6 * height) as u32..(x + width + 0.6 * height) as u32;
        let nearby_pixels =
            columns.flat_map(|x| (y as u32..(y + height) as u32).map(move |y| (x, y)));
        let unrecognized = nearby_pixels
            .filter(|&(x, y)| {
                foreground.get_pixel_checked(x, y).is_some_and(|pixel| pixel[0] < 128)
            })
            .map(|(x, y)| Point { x: f64::from(x) + 0.5, y: f64::from(y) + 0.5 })
            .filter(|&point| {
                !word.rect.contains(point)
                    && !recognized_bounds.iter().any(|rect| rect.contains(point))
            });
        if unrecognized.count() > 1 {
            word.confidence = 0.0;
        }
    }
}

/// Parses a row of Tesseract's TSV output. Returns `None` unless the row describes a word.
fn parse_word(row: &str) -> Option<Word> {
    let fields: Vec<_> = row.split('\t').collect();
    let ["5", .., left, top, width, height, confidence, text] = fields[..] else { return None };
    let [left, top, width, height, confidence] =
        [left, top, width, height, confidence].map(|field| field.parse::<f64>().ok());
    let rect = Rect::new(left?, top?, width?, height?).scale(1.0 / f64::from(UPSCALE_FACTOR));
    let word = Word { text: text.trim().into(), rect, confidence: confidence? };
    (!word.text.is_empty()).then_some(word)
}
