//! Reads the screen's pixels through MIT-SHM shared memory.

use std::fs::File;
use std::os::unix::fs::FileExt;

use image::RgbImage;
use x11rb::connection::Connection;
use x11rb::protocol::shm;
use x11rb::protocol::xproto::ImageFormat;

use super::connection::X11Connection;
use crate::error::{Error, Result};
use crate::geometry::{Rect, Size};

const BYTES_PER_PIXEL: usize = 4;

/// Rows are compared in chunks of this many bytes.
const CHUNK_BYTES: usize = 8 * BYTES_PER_PIXEL;

pub(super) struct PixelReader {
    root: u32,
    size: Size,
    segment: shm::Seg,
    shared_memory: File,
    /// The screen contents as of the last [`find_changes`](Self::find_changes) call.
    previous: Vec<u8>,
}

impl PixelReader {
    pub fn new(connection: &X11Connection, root: u32, size: Size) -> Result<Self> {
        let segment = connection.generate_id()?;
        let bytes = size.width * size.height * BYTES_PER_PIXEL as u32;
        let shared_memory =
            shm::create_segment(connection, segment, bytes, false)?.reply()?.shm_fd.into();
        let mut pixels = Self { root, size, segment, shared_memory, previous: Vec::new() };
        pixels.previous = pixels.read_region(connection, size.into())?;
        Ok(pixels)
    }

    pub fn capture_region(&self, connection: &X11Connection, region: Rect) -> Result<RgbImage> {
        let bytes = self.read_region(connection, region)?;
        let mut image = RgbImage::new(region.width as u32, region.height as u32);
        let pixels = image.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks().0);
        pixels.for_each(|(pixel, &[blue, green, red, _])| *pixel = [red, green, blue]);
        Ok(image)
    }

    /// Returns the parts of `damage` whose pixels changed. Applications redraw far more than they change.
    pub fn find_changes(&mut self, connection: &X11Connection, damage: Rect) -> Result<Vec<Rect>> {
        let Some(region) = damage.intersection(self.size.into()) else { return Ok(Vec::new()) };
        let (left, stride) =
            (region.x as usize * BYTES_PER_PIXEL, self.size.width as usize * BYTES_PER_PIXEL);
        let bytes = self.read_region(connection, region)?;
        let mut changes: Vec<Rect> = Vec::new();
        for (y, row) in
            (region.y as usize..).zip(bytes.chunks_exact(region.width as usize * BYTES_PER_PIXEL))
        {
            let previous = &mut self.previous[y * stride + left..][..row.len()];
            if previous == row {
                continue;
            }
            let zip_chunks = || previous.chunks(CHUNK_BYTES).zip(row.chunks(CHUNK_BYTES));
            let start = zip_chunks().position(|(old, new)| old != new).unwrap_or(0) * CHUNK_BYTES;
            let end =
                (zip_chunks().rposition(|(old, new)| old != new).unwrap_or(0) + 1) * CHUNK_BYTES;
            previous.copy_from_slice(row);
            let (x, width) = ((left + start) / BYTES_PER_PIXEL, (end - start) / BYTES_PER_PIXEL);
            let row_bounds = Rect::new(x as f64, y as f64, width as f64, 1.0);
            match changes.last_mut() {
                Some(above) if above.bottom() == row_bounds.y => *above = above.union(row_bounds),
                _ => changes.push(row_bounds),
            }
        }
        Ok(changes)
    }

    fn read_region(&self, connection: &X11Connection, region: Rect) -> Result<Vec<u8>> {
        let (x, y, width, height) =
            (region.x as i16, region.y as i16, region.width as u16, region.height as u16);
        let format = ImageFormat::Z_PIXMAP.into();
        shm::get_image(connection, self.root, x, y, width, height, !0, format, self.segment, 0)?
            .reply()?;
        let mut bytes = vec![0; usize::from(width) * usize::from(height) * BYTES_PER_PIXEL];
        self.shared_memory.read_exact_at(&mut bytes, 0).map_err(|cause| {
            Error::infrastructure(format!("Cannot read the X server's pixels: {cause}."))
        })?;
        Ok(bytes)
    }
}
