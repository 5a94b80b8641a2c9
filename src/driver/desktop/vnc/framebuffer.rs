//! The client's copy of the server's screen.

use image::RgbImage;

use crate::geometry::{Rect, Size};

/// Above this count, damaged regions are merged into their bounding box.
const MAX_DAMAGE_REGIONS: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub struct Region {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

pub(super) struct Framebuffer {
    image: RgbImage,
    /// The regions whose pixels changed. A server also sends regions that did not change.
    damage: Vec<Rect>,
}

impl Region {
    pub fn is_within(self, size: Size) -> bool {
        self.x + self.width <= size.width && self.y + self.height <= size.height
    }

    pub fn pixel_count(self) -> usize {
        (self.width * self.height) as usize
    }
}

impl Framebuffer {
    pub fn new(size: Size) -> Self {
        Self { image: RgbImage::new(size.width, size.height), damage: vec![size.into()] }
    }

    pub fn size(&self) -> Size {
        Size { width: self.image.width(), height: self.image.height() }
    }

    pub fn has_damage(&self) -> bool {
        !self.damage.is_empty()
    }

    pub fn take_damage(&mut self) -> Vec<Rect> {
        std::mem::take(&mut self.damage)
    }

    /// Pixels outside the screen are black: it may have shrunk since the caller read its size.
    pub fn read_region(&self, region: Region) -> RgbImage {
        let mut image = RgbImage::new(region.width, region.height);
        let rows = self.image.chunks_exact(self.image.width() as usize * 3).skip(region.y as usize);
        for (target, source) in image.chunks_exact_mut((region.width as usize * 3).max(1)).zip(rows)
        {
            let source = source.get(region.x as usize * 3..).unwrap_or_default();
            let length = target.len().min(source.len());
            target[..length].copy_from_slice(&source[..length]);
        }
        image
    }

    /// `region` must lie within the screen, and `rgb` must hold exactly its pixels.
    pub fn write_region(&mut self, region: Region, rgb: &[u8]) {
        let (start, length) = (region.x as usize * 3, region.width as usize * 3);
        let stride = self.image.width() as usize * 3;
        let rows = self.image.chunks_exact_mut(stride).zip(0u32..).skip(region.y as usize);
        let mut changed = None;
        for ((row, y), new) in rows.zip(rgb.chunks_exact(length.max(1))) {
            let old = &mut row[start..start + length];
            if old != new {
                old.copy_from_slice(new);
                let row_bounds = Rect::new(region.x.into(), y.into(), region.width.into(), 1.0);
                changed = Some(changed.map_or(row_bounds, |bounds: Rect| bounds.union(row_bounds)));
            }
        }
        self.damage.extend(changed);
        if self.damage.len() > MAX_DAMAGE_REGIONS {
            self.damage = self.damage.drain(..).reduce(Rect::union).into_iter().collect();
        }
    }
}
