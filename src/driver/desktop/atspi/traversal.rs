//! Traverses the applications' accessibility trees, re-reading only objects that may have changed.

use std::collections::HashSet;
use std::sync::Arc;

use atspi_common::State as AtspiState;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::bus::{Bus, Object};
use super::properties::{Context, NodeProperties, PropertyCache, read_properties};
use crate::driver::desktop::backend::{Window, WindowId};
use crate::geometry::{Point, Rect};
use crate::tree::MAX_NODES;

/// The bus limits the number of calls that await a reply.
const MAX_CONCURRENT_READS: usize = 256;

const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Application {
    pub pid: Option<u32>,
    /// `None` until the application has a window in the snapshot.
    pub is_gtk4: Option<bool>,
}

/// A child of an application's root, which may correspond to a window.
pub(super) struct TopLevelNode {
    pub object: Object,
    pub application: Application,
}

pub(super) struct Traversal<'a> {
    pub bus: &'a Bus,
    pub cache: &'a PropertyCache,
    pub changed_objects: &'a HashSet<Object>,
    pub damage: &'a [Rect],
}

impl Traversal<'_> {
    /// Returns each window's top-level object, and the properties of all objects in those subtrees.
    pub async fn read_windows(
        &self,
        top_levels: &[TopLevelNode],
        windows: &[Window],
    ) -> (Vec<(WindowId, Object)>, PropertyCache) {
        let reads = top_levels.iter().map(|top_level| {
            let origin = (top_level.application.is_gtk4 == Some(true)).then(Point::default);
            let cached = self.cache.get(&top_level.object).map(|cached| &**cached);
            read_properties(
                self.bus,
                &top_level.object,
                Context { origin, ..Context::default() },
                cached,
            )
        });
        let top_level_properties = join_all(reads).await;
        let pairs = match_windows(top_levels, &top_level_properties, windows);
        let roots: Vec<_> = pairs
            .iter()
            .map(|&(window, index)| {
                // GTK 4 centers its content in a client-side border.
                let get_content_origin = |rect: Rect| Point {
                    x: window.rect.x + (window.rect.width - rect.width) / 2.0,
                    y: window.rect.y + (window.rect.height - rect.height) / 2.0,
                };
                let properties = &top_level_properties[index];
                let origin = properties.context.origin.and(properties.rect).map(get_content_origin);
                (top_levels[index].object.clone(), Context { origin, ..Context::default() })
            })
            .collect();

        let is_damaged =
            |rect: Rect| self.damage.iter().any(|region| region.intersection(rect).is_some());
        let (mut updated_cache, refreshed) = self
            .read_subtrees(&roots, self.cache, |object, cached, is_parent_refreshed| {
                // A combo box's list moves when it opens, so its cached bounds show no damage.
                let may_have_opened = is_parent_refreshed && cached.is_list();
                self.changed_objects.contains(object)
                    || may_have_opened
                    || cached.rect.map_or(is_parent_refreshed, is_damaged)
            })
            .await;
        // If one object moved, off-screen objects may have moved too, without any damage.
        let has_moved = |object: &Object| {
            self.cache.get(object).is_some_and(|cached| {
                cached
                    .rect
                    .zip(updated_cache[object].rect)
                    .is_some_and(|(old, new)| (old.x, old.y) != (new.x, new.y))
            })
        };
        if refreshed.iter().any(has_moved) {
            let is_stale = |object: &Object, _: &NodeProperties, _| !refreshed.contains(object);
            updated_cache = self.read_subtrees(&roots, &updated_cache, is_stale).await.0;
        }
        let window_roots =
            pairs.into_iter().map(|(window, index)| (window.id, top_levels[index].object.clone()));
        (window_roots.collect(), updated_cache)
    }

    /// Reads the subtrees of `roots` breadth-first, reusing entries of `cache` unless `is_stale`.
    /// Returns the properties of all objects, and the set of objects that were read from the bus.
    async fn read_subtrees(
        &self,
        roots: &[(Object, Context)],
        cache: &PropertyCache,
        is_stale: impl Fn(&Object, &NodeProperties, bool) -> bool,
    ) -> (PropertyCache, HashSet<Object>) {
        let (mut updated_cache, mut refreshed) = (PropertyCache::new(), HashSet::new());
        let mut visited: HashSet<_> = roots.iter().map(|(object, _)| object.clone()).collect();
        let mut level: Vec<_> =
            roots.iter().map(|(object, context)| (object.clone(), *context, true)).collect();
        for depth in 1.. {
            let visit = async |(object, context, is_parent_refreshed): (Object, Context, bool)| {
                let cached = cache.get(&object);
                match cached.filter(|cached| {
                    cached.context == context && !is_stale(&object, cached, is_parent_refreshed)
                }) {
                    Some(cached) => (cached.clone(), object, false),
                    None => {
                        let previous = cached.map(|cached| &**cached);
                        let properties =
                            read_properties(self.bus, &object, context, previous).await;
                        (Arc::new(properties), object, true)
                    }
                }
            };
            let results: Vec<_> = stream::iter(level.drain(..))
                .map(visit)
                .buffer_unordered(MAX_CONCURRENT_READS)
                .collect()
                .await;
            for (mut properties, object, is_refreshed) in results {
                // A faulty application may list an object twice, or as its own descendant.
                let is_new =
                    |child: &&Object| depth < MAX_DEPTH && visited.insert((*child).clone());
                let children: Vec<_> = properties.children.iter().filter(is_new).cloned().collect();
                let context = properties.get_child_context();
                level.extend(children.iter().map(|child| (child.clone(), context, is_refreshed)));
                if children.len() < properties.children.len() {
                    Arc::make_mut(&mut properties).children = children;
                }
                if is_refreshed {
                    refreshed.insert(object.clone());
                }
                updated_cache.insert(object, properties);
            }
            if level.is_empty() || updated_cache.len() > MAX_NODES {
                break;
            }
        }
        (updated_cache, refreshed)
    }
}

/// Pairs each window with an index into `top_levels`. AT-SPI does not expose window ids, so pairs
/// are scored by overlap, title and active state.
fn match_windows<'a>(
    top_levels: &[TopLevelNode],
    top_level_properties: &[NodeProperties],
    windows: &'a [Window],
) -> Vec<(&'a Window, usize)> {
    let mut candidates = Vec::new();
    for (index, (top_level, properties)) in top_levels.iter().zip(top_level_properties).enumerate()
    {
        let (Some(rect), Some(facts)) = (properties.rect, &properties.facts) else { continue };
        for window in windows.iter().filter(|window| window.pid == top_level.application.pid) {
            let offset =
                properties.context.origin.map(|_| Point { x: window.rect.x, y: window.rect.y });
            let rect = rect.translate(offset.unwrap_or_default());
            let overlap = rect.intersection(window.rect).map_or(0.0, Rect::area)
                / rect.union(window.rect).area();
            let title_matches = !window.title.is_empty() && facts.name == window.title.trim();
            let active_state_matches =
                properties.states.contains(AtspiState::Active) == window.active;
            if overlap > 0.5 || title_matches {
                let score =
                    overlap + f64::from(title_matches) + 0.01 * f64::from(active_state_matches);
                candidates.push((score, window, index));
            }
        }
    }
    candidates.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut pairs: Vec<(&Window, usize)> = Vec::new();
    for (_, window, index) in candidates {
        if pairs
            .iter()
            .all(|(paired, paired_index)| paired.id != window.id && *paired_index != index)
        {
            pairs.push((window, index));
        }
    }
    pairs
}
