//! Validation for inputs that no browser produces: pixels without a tree, and trees without styles.

use std::sync::Arc;

use image::RgbImage;
use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::geometry::{Rect, Size};
use crate::secret::Secrets;
use crate::tree::{Facts, Node, NodeId, Role, Tree};
use crate::vision::fill_rect;
use crate::vision::samples::{create_blank_image, create_button_image};

const VIEWPORT: Size = Size { width: 640, height: 448 };

/// Two identical buttons. Their rows differ only by an indicator at the far left.
const BUTTONS: [Rect; 2] =
    [Rect::new(560.0, 20.0, 40.0, 20.0), Rect::new(560.0, 400.0, 40.0, 20.0)];

const RED: [u8; 3] = [200, 0, 0];
const GREEN: [u8; 3] = [0, 200, 0];

fn draw_frame(indicator_colors: [[u8; 3]; 2]) -> RgbImage {
    let mut frame = create_blank_image(VIEWPORT.width, VIEWPORT.height);
    for (rect, color) in BUTTONS.iter().zip(indicator_colors) {
        image::imageops::replace(&mut frame, &create_button_image(1), rect.x as i64, rect.y as i64);
        fill_rect(&mut frame, Rect::new(5.0, rect.y, 6.0, 6.0), color);
    }
    frame
}

fn build_unstyled_buttons() -> Vec<Node> {
    let facts = Arc::new(Facts { role: Role::Button, name: "Restart".into(), ..Facts::default() });
    let build_node = |(id, rect)| Node { id: NodeId(id), parent: None, rect, facts: facts.clone() };
    (0..).zip(BUTTONS).map(build_node).collect()
}

struct Fixture {
    directory: TempDir,
    transaction: CacheTransaction,
    fingerprint: TreeFingerprint,
}

impl Fixture {
    fn new(nodes: Vec<Node>) -> Self {
        let tree = Arc::new(Tree::new(nodes, VIEWPORT).unwrap());
        Self {
            directory: TempDir::new().unwrap(),
            transaction: CacheTransaction::new(vec!["first".into()]),
            fingerprint: TreeFingerprint::new(
                tree,
                None,
                &[],
                "Restart for the red one",
                &Secrets::default(),
            ),
        }
    }

    fn open_store(&self) -> CacheStore {
        CacheStore::new(self.directory.path().into())
    }

    fn open_bucket(&self) -> CacheBucket {
        let (phrase, os) = (self.fingerprint.phrase().into(), "linux".into());
        let key = CacheKey {
            kind: QueryKind::Find,
            phrase,
            options: Value::Null,
            os,
            resolution: VIEWPORT,
        };
        self.transaction.open_bucket(self.open_store(), None, key, Thresholds::default(), true)
    }

    fn store_response(&mut self, response: &QueryResponse, frame: &RgbImage) {
        let (bucket, screenshot) =
            (self.open_bucket(), QueryScreenshot::new(&self.fingerprint, frame, &[]));
        self.transaction.queue_response(&bucket, response, &self.fingerprint, &screenshot).unwrap();
        self.commit();
    }

    fn commit(&mut self) {
        self.transaction.commit(&Secrets::default()).unwrap();
    }

    fn lookup(&mut self, frame: &RgbImage) -> Option<QueryResponse> {
        let (bucket, fingerprint) = (self.open_bucket(), &self.fingerprint);
        assert!(bucket.lookup_by_tree(fingerprint).is_none(), "a tree without styles cannot hit");
        let hit =
            bucket.lookup(fingerprint, &QueryScreenshot::new(fingerprint, frame, &[])).ok()?;
        self.transaction.record_hit(&hit);
        Some(hit.response)
    }
}

fn build_response(node: usize) -> QueryResponse {
    QueryResponse { nodes: vec![node], ..QueryResponse::default() }
}

#[test]
fn location_among_identical_buttons_is_invalid_after_a_row_changes() {
    let region_response = QueryResponse { region: Some(BUTTONS[0]), ..QueryResponse::default() };
    for (nodes, response) in
        [(Vec::new(), region_response), (build_unstyled_buttons(), build_response(0))]
    {
        let mut cache = Fixture::new(nodes);
        cache.store_response(&response, &draw_frame([RED, GREEN]));
        assert_eq!(cache.lookup(&draw_frame([GREEN, RED])), None, "the rows are swapped");
        assert_eq!(cache.lookup(&draw_frame([RED, RED])), None, "only the other row changed");
        let mut unrelated_change = draw_frame([RED, GREEN]);
        fill_rect(&mut unrelated_change, Rect::new(100.0, 200.0, 60.0, 12.0), RED);
        assert_eq!(cache.lookup(&unrelated_change), Some(response));
    }
}

#[test]
fn one_key_stores_an_entry_per_page_state() {
    let mut cache = Fixture::new(build_unstyled_buttons());
    cache.store_response(&build_response(0), &draw_frame([RED, GREEN]));
    cache.store_response(&build_response(1), &draw_frame([GREEN, RED]));
    assert_eq!(cache.lookup(&draw_frame([RED, GREEN])), Some(build_response(0)));
    assert_eq!(cache.lookup(&draw_frame([GREEN, RED])), Some(build_response(1)));
}

#[test]
fn edited_script_inherits_an_entry_on_commit() {
    let (mut cache, frame) = (Fixture::new(build_unstyled_buttons()), draw_frame([RED, GREEN]));
    cache.store_response(&build_response(0), &frame);
    cache.transaction = CacheTransaction::new(vec!["second".into()]);
    assert_eq!(cache.lookup(&frame), None);
    cache.transaction = CacheTransaction::new(vec!["second".into(), "first".into()]);
    assert!(cache.lookup(&frame).is_some());
    cache.commit();
    cache.transaction = CacheTransaction::new(vec!["second".into()]);
    assert!(cache.lookup(&frame).is_some());
}

#[test]
fn pruning_keeps_the_most_recently_used_entry() {
    let mut cache = Fixture::new(build_unstyled_buttons());
    let frames = [draw_frame([RED, GREEN]), draw_frame([GREEN, RED])];
    frames.iter().for_each(|frame| cache.store_response(&build_response(0), frame));
    let paths = cache.open_store().list_entries();
    for path in &paths {
        std::fs::File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    assert!(cache.lookup(&frames[0]).is_some());
    cache.open_store().prune_to_size(paths[0].metadata().unwrap().len() * 3 / 2).unwrap();
    assert_eq!(frames.map(|frame| cache.lookup(&frame).is_some()), [true, false]);
}
