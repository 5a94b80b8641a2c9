//! Builds nodes from recognized words: words form phrases, phrases form rows, and a boxed phrase is a button.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use image::RgbImage;

use super::word::Word;
use crate::geometry::{Point, Rect};
use crate::tree::{Facts, Node, NodeId, Role, State};

/// Below this confidence, Tesseract is wrong too often for an assertion to depend on the word.
const MIN_CONFIDENCE: f64 = 75.0;

/// A gap of this many text heights ends a phrase. A monospaced space is about one text height.
const PHRASE_GAP: f64 = 1.4;

/// From this word count, a low-confidence word marks only itself as uncertain. In a shorter phrase it
/// marks the whole phrase, or else "Delete all" could match "Delete".
const MIN_SENTENCE_WORD_COUNT: usize = 5;

/// A larger difference in a color channel is an edge. Gradients stay below it.
const EDGE_THRESHOLD: u8 = 14;

struct Phrase {
    word: Word,
    button: Option<Rect>,
}

pub(super) fn build_nodes(
    words: &[Word],
    image: &RgbImage,
    owner: NodeId,
    bounds: Rect,
    occluded_regions: &[Rect],
) -> Vec<Node> {
    let scale = bounds.width / f64::from(image.width().max(1));
    let to_screen = |rect: Rect| rect.scale(scale).translate(Point { x: bounds.x, y: bounds.y });
    let mut nodes = Vec::new();
    for line in group_lines(words) {
        let phrases = group_phrases(&line, image);
        let line_text: Vec<_> = phrases.iter().map(|phrase| &phrase.word.text).collect();
        // The id includes the whole line, because another row's Delete button can move to this position.
        let compute_id = |rect: Rect, role: Role| {
            let mut hasher = DefaultHasher::new();
            (owner, &line_text, role, rect.x as i64, rect.y as i64).hash(&mut hasher);
            NodeId(hasher.finish())
        };
        let parent = (phrases.len() > 1).then_some(nodes.len());
        let row_bounds = phrases.iter().map(Phrase::rect).reduce(Rect::union);
        if let Some(rect) = row_bounds.filter(|_| parent.is_some()) {
            let facts =
                Arc::new(Facts { role: Role::Row, state: State::OPAQUE, ..Facts::default() });
            nodes.push(Node {
                id: compute_id(rect, Role::Row),
                parent: None,
                rect: to_screen(rect),
                facts,
            });
        }
        for phrase in &phrases {
            let rect = to_screen(phrase.rect());
            let padded_bounds =
                to_screen(phrase.word.rect).inflate(phrase.word.rect.height * scale / 2.0);
            let is_clipped =
                occluded_regions.iter().any(|region| region.intersection(padded_bounds).is_some());
            let facts = Arc::new(phrase.build_facts(is_clipped));
            nodes.push(Node { id: compute_id(phrase.rect(), facts.role), parent, rect, facts });
        }
    }
    nodes
}

impl Phrase {
    fn rect(&self) -> Rect {
        self.button.unwrap_or(self.word.rect)
    }

    fn build_facts(&self, is_clipped: bool) -> Facts {
        let mut facts =
            Facts { role: Role::Text, text: self.word.text.clone(), ..Facts::default() };
        facts.state.set(State::UNCERTAIN, is_clipped || self.word.confidence < MIN_CONFIDENCE);
        if self.button.is_some() {
            (facts.role, facts.name) = (Role::Button, facts.text.clone());
        }
        facts
    }
}

/// Returns lines from top to bottom, each with its words from left to right.
fn group_lines(words: &[Word]) -> Vec<Vec<&Word>> {
    let mut words: Vec<_> = words.iter().collect();
    words.sort_by(|left, right| left.rect.center().y.total_cmp(&right.rect.center().y));
    let mut lines: Vec<Vec<&Word>> = Vec::new();
    for word in words {
        let is_same_line = |first_word: &&Word| {
            let distance = word.rect.center().y - first_word.rect.center().y;
            distance < word.rect.height.max(first_word.rect.height) / 2.0
        };
        match lines.last_mut() {
            Some(line) if line.first().is_some_and(is_same_line) => line.push(word),
            _ => lines.push(vec![word]),
        }
    }
    for line in &mut lines {
        line.sort_by(|left, right| left.rect.x.total_cmp(&right.rect.x));
    }
    lines
}

fn group_phrases(line: &[&Word], image: &RgbImage) -> Vec<Phrase> {
    let mut groups: Vec<Vec<&Word>> = Vec::new();
    for &word in line {
        match groups.last_mut() {
            Some(group) if is_adjacent(join_words(group).rect, word.rect) => group.push(word),
            _ => groups.push(vec![word]),
        }
    }
    let mut phrases = Vec::new();
    for group in groups {
        let word = join_words(&group);
        match find_enclosing_box(word.rect, image) {
            None if group.len() >= MIN_SENTENCE_WORD_COUNT => {
                let parts = group.chunk_by(|left, right| {
                    (left.confidence < MIN_CONFIDENCE) == (right.confidence < MIN_CONFIDENCE)
                });
                phrases.extend(parts.map(|part| Phrase { word: join_words(part), button: None }));
            }
            button => phrases.push(Phrase { word, button }),
        }
    }
    phrases
}

fn join_words(words: &[&Word]) -> Word {
    Word {
        text: words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
        rect: words.iter().map(|word| word.rect).reduce(Rect::union).unwrap_or_default(),
        confidence: words.iter().map(|word| word.confidence).fold(100.0, f64::min),
    }
}

fn is_adjacent(phrase: Rect, word: Rect) -> bool {
    word.x - phrase.right() < PHRASE_GAP * phrase.height.max(word.height)
}

/// Returns the bounds of the small box in which `text` is centered, if there is one.
fn find_enclosing_box(text: Rect, image: &RgbImage) -> Option<Rect> {
    let (padded, center) = (text.inflate(2.0), text.center());
    let find_edge = |x, y, step, heights: f64| {
        measure_distance_to_edge(image, (x, y), step, heights * text.height)
    };
    // Measure at both ends of the text, so that the next line's glyphs are not taken for a border.
    let find_straight_edge = |y, step_y| {
        let (first, last) = (
            find_edge(text.x, y, (0, step_y), 2.5)?,
            find_edge(text.right(), y, (0, step_y), 2.5)?,
        );
        (first == last).then_some(first)
    };
    let (above, below) =
        (find_straight_edge(padded.y, -1)?, find_straight_edge(padded.bottom(), 1)?);
    // Unlike the next word's glyphs, a side border extends above and below the text.
    let find_side = |x, step_x| {
        let measure_at = |y| find_edge(x, y, (step_x, 0), 14.0);
        measure_at(center.y).filter(|&center_distance| {
            [padded.y, padded.bottom()]
                .iter()
                .all(|&y| measure_at(y).is_some_and(|distance| distance <= center_distance + 1.0))
        })
    };
    let (left, right) = (find_side(padded.x, -1)?, find_side(padded.right(), 1)?);
    let is_centered = (left - right).abs() <= (0.1 * (left + right)).max(4.0);
    let (width, height) = (padded.width + left + right, padded.height + above + below);
    is_centered.then(|| Rect::new(padded.x - left, padded.y - above, width, height))
}

fn measure_distance_to_edge(
    image: &RgbImage,
    origin: (f64, f64),
    step: (i64, i64),
    max_distance: f64,
) -> Option<f64> {
    let get_pixel = |distance: i64| {
        let (x, y) = (origin.0 as i64 + step.0 * distance, origin.1 as i64 + step.1 * distance);
        image.get_pixel_checked(x.try_into().ok()?, y.try_into().ok()?)
    };
    for distance in 1..max_distance as i64 {
        let (previous, current) = (get_pixel(distance - 1)?, get_pixel(distance)?);
        if previous
            .0
            .iter()
            .zip(current.0)
            .any(|(previous, current)| previous.abs_diff(current) > EDGE_THRESHOLD)
        {
            return Some(distance as f64);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    const BOUNDS: Rect = Rect::new(100.0, 100.0, 400.0, 100.0);

    fn create_word(text: &str, x: f64, y: f64, confidence: f64) -> Word {
        Word { text: text.into(), rect: Rect::new(x, y, 40.0, 12.0), confidence }
    }

    /// Builds nodes on a white image with a blue box around (200, 10).
    fn build_test_nodes(words: &[Word], occluded_regions: &[Rect]) -> Vec<Node> {
        let image = RgbImage::from_fn(400, 100, |x, y| {
            let in_box = (185..255).contains(&x) && (2..30).contains(&y);
            if in_box { Rgb([20, 60, 200]) } else { Rgb([255; 3]) }
        });
        build_nodes(words, &image, NodeId(1), BOUNDS, occluded_regions)
    }

    fn summarize_nodes(nodes: &[Node]) -> Vec<(Role, &str, bool)> {
        let is_confident = |node: &Node| !node.state.contains(State::UNCERTAIN);
        nodes.iter().map(|node| (node.role, node.text.as_str(), is_confident(node))).collect()
    }

    #[test]
    fn groups_words_into_phrases_rows_and_buttons() {
        let words = [
            create_word("Delete", 200.0, 10.0, 96.0),
            create_word("Ada", 10.0, 11.0, 96.0),
            create_word("Byron", 56.0, 10.0, 91.0),
            create_word("Total", 10.0, 60.0, 96.0),
            create_word("42", 56.0, 60.0, 40.0),
        ];
        let expected = [
            (Role::Row, "", true),
            (Role::Text, "Ada Byron", true),
            (Role::Button, "Delete", true),
            (Role::Text, "Total 42", false),
        ];
        assert_eq!(summarize_nodes(&build_test_nodes(&words, &[])), expected);
    }

    #[test]
    fn text_next_to_an_occluded_region_is_uncertain() {
        let occluder = Rect::new(0.0, 0.0, 108.0, 300.0);
        let nodes = build_test_nodes(&[create_word("2", 10.0, 60.0, 96.0)], &[occluder]);
        assert_eq!(summarize_nodes(&nodes), [(Role::Text, "2", false)]);
    }

    #[test]
    fn node_id_depends_on_the_row_text() {
        let get_button_id = |name| {
            build_test_nodes(
                &[create_word(name, 10.0, 10.0, 96.0), create_word("Delete", 200.0, 10.0, 96.0)],
                &[],
            )[2]
            .id
        };
        assert_eq!(get_button_id("Ada"), get_button_id("Ada"));
        assert_ne!(get_button_id("Ada"), get_button_id("Bob"));
    }
}
