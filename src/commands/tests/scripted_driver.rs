//! A driver that returns a fixed sequence of snapshots.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::deadline::Cancel;
use crate::driver::{Aim, Delivery, Detail, Driver, Input, Limits, Observation, RgbImage, Wait};
use crate::error::Result;
use crate::geometry::{Point, Rect, Size};
use crate::tree::{Facts, Node, NodeId, Role, Tree};

const VIEWPORT: Size = Size { width: 320, height: 200 };

/// The state of the page at one snapshot.
#[derive(Clone)]
pub struct Frame {
    tree: Arc<Tree>,
    is_settled: bool,
    has_pending_request: bool,
    is_covered: bool,
    cancels_run: bool,
}

impl Frame {
    /// A settled page with a heading and one button per label.
    pub fn with_buttons(labels: &[&str]) -> Self {
        let build_node = |(index, (role, text)): (usize, (Role, &str))| Node {
            id: NodeId(index as u64),
            parent: (index > 0).then_some(0),
            rect: match index {
                0 => VIEWPORT.into(),
                _ => Rect::new(10.0, 30.0 * index as f64, 100.0, 20.0),
            },
            facts: Arc::new(Facts {
                role,
                name: text.into(),
                text: text.into(),
                ..Facts::default()
            }),
        };
        let buttons = labels.iter().map(|label| (Role::Button, *label));
        let nodes = [(Role::Document, ""), (Role::Heading, "Shop")].into_iter().chain(buttons);
        let mut tree = Tree::new(nodes.enumerate().map(build_node).collect(), VIEWPORT).unwrap();
        tree.url = "http://app.test/".into();
        Self {
            tree: tree.into(),
            is_settled: true,
            has_pending_request: false,
            is_covered: false,
            cancels_run: false,
        }
    }

    pub fn unsettled(self) -> Self {
        Self { is_settled: false, ..self }
    }

    pub fn with_pending_request(self) -> Self {
        Self { has_pending_request: true, ..self }
    }

    /// Every hit test on this frame finds another element.
    pub fn covered(self) -> Self {
        Self { is_covered: true, ..self }
    }

    /// The run is cancelled when this frame is returned.
    pub fn with_cancellation(self) -> Self {
        Self { cancels_run: true, ..self }
    }
}

#[derive(Default)]
pub struct DriverLog {
    /// The wait before each snapshot.
    pub waits: Vec<Wait>,
    pub input_count: usize,
}

/// Returns one frame per snapshot, and then repeats the last one. It never checks the deadline.
#[derive(Clone)]
pub struct ScriptedDriver {
    pub frames: Vec<Frame>,
    pub log: Arc<Mutex<DriverLog>>,
    pub cancel: Cancel,
}

impl ScriptedDriver {
    fn get_current_frame(&self) -> &Frame {
        &self.frames[self.log.lock().waits.len().min(self.frames.len()) - 1]
    }
}

impl Driver for ScriptedDriver {
    fn observe(&mut self, wait: Wait, _: Detail, _: Limits) -> Result<Observation> {
        self.log.lock().waits.push(wait);
        let frame = self.get_current_frame();
        if frame.cancels_run {
            self.cancel.cancel();
        }
        Ok(Observation {
            tree: frame.tree.clone(),
            settled: frame.is_settled,
            request_pending: frame.has_pending_request,
            gave_up_on: None,
        })
    }

    fn screenshot(&mut self, _: Limits) -> Result<RgbImage> {
        Ok(RgbImage::new(VIEWPORT.width, VIEWPORT.height))
    }

    fn aim(&mut self, _: NodeId, _: Limits) -> Result<Aim> {
        Ok(match self.get_current_frame().is_covered {
            true => Aim::Covered(None),
            false => Aim::At(Point { x: 20.0, y: 70.0 }),
        })
    }

    fn input(&mut self, _: &[Input], _: Option<NodeId>, _: Limits) -> Result<Delivery> {
        self.log.lock().input_count += 1;
        Ok(Delivery::Delivered)
    }

    fn focus(&mut self, _: NodeId, _: Limits) -> Result<Delivery> {
        unreachable!("the frames have no fields")
    }

    fn fill(&mut self, _: NodeId, _: &str, _: Limits) -> Result<Delivery> {
        unreachable!("the frames have no fields")
    }
}
