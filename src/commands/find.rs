//! `find`, `find_all` and `extract`.

use std::sync::Arc;

use serde_json::Value;

use super::command::Command;
use super::context::CallContext;
use super::element::{Element, LocatorQuery, Scope};
use super::resolver::{LocatorMatch, LocatorMatcher, Query, Resolver};
use super::session::Session;
use crate::cache::QueryKind;
use crate::config::FindOptions;
use crate::error::{Error, Result};
use crate::model::ValueSchema;
use crate::phrase::{LocateResult, Locator};
use crate::tree::Tree;

/// Waits for exactly one element to match `locator`. If none does, the returned handle fails when
/// it is used.
pub fn find(
    session: &mut Session,
    context: &CallContext,
    locator: &str,
    scope: &Scope,
    options: &FindOptions,
) -> Result<Element> {
    session.run_step(context, Command::Find, locator, |session| {
        let query = build_query(context, QueryKind::Find, locator, scope, options)?;
        let timeout = options.timeout.unwrap_or(context.find_timeout());
        let matcher = LocatorMatcher::new(&query, timeout);
        let result = Resolver::resolve(session, context, &query, &matcher, timeout)?;
        let is_local = matches!(result, Ok(LocatorMatch::Local { .. }));
        let result = result.map(|matched| matched.to_elements().remove(0));
        session.steps.report_elements(context, result.as_ref().map_or(&[], std::slice::from_ref));
        let element = session.deferred_failures.track_element(context, locator, result);
        if is_local {
            element.set_query(build_locator_query(locator, scope, session.steps.step_count()));
        }
        Ok(element)
    })
}

fn build_locator_query(locator: &str, scope: &Scope, step_number: u64) -> LocatorQuery {
    let (locator, scope) = (locator.to_owned(), scope.clone());
    let find_match = move |tree: &Arc<Tree>| match Locator::parse(&locator)
        .locate(tree, scope.find_root(tree).ok()?)
    {
        LocateResult::Matches(nodes) if nodes.len() == 1 => Some(nodes[0]),
        _ => None,
    };
    LocatorQuery { step_number, find_match: Box::new(find_match) }
}

/// Returns every match on the idle page. With `options.timeout`, waits for at least one.
pub fn find_all(
    session: &mut Session,
    context: &CallContext,
    locator: &str,
    scope: &Scope,
    options: &FindOptions,
) -> Result<Vec<Element>> {
    session.run_step(context, Command::FindAll, locator, |session| {
        let query = build_query(context, QueryKind::FindAll, locator, scope, options)?;
        let timeout = options.timeout.unwrap_or_default();
        let matcher = LocatorMatcher::new(&query, timeout);
        match Resolver::resolve(session, context, &query, &matcher, timeout)? {
            Ok(matched) => {
                let elements = matched.to_elements();
                session.steps.report_elements(context, &elements);
                Ok(elements.into_iter().map(|resolved| Element::new(locator, resolved)).collect())
            }
            Err(failure) => failure.require_absence().map(|()| Vec::new()),
        }
    })
}

/// Returns the text that `locator` refers to on the settled page, or with `options.schema`, a typed
/// value.
pub fn extract(
    session: &mut Session,
    context: &CallContext,
    locator: &str,
    scope: &Scope,
    options: &FindOptions,
) -> Result<Value> {
    session.run_step(context, Command::Extract, locator, |session| {
        let query = build_query(context, QueryKind::Extract, locator, scope, options)?;
        let timeout = options.timeout.unwrap_or(context.find_timeout());
        let matcher = LocatorMatcher::new(&query, timeout);
        let result = Resolver::resolve(session, context, &query, &matcher, timeout)?;
        if let Ok(matched) = &result {
            session.steps.report_elements(context, &matched.to_elements());
        }
        match result {
            Ok(LocatorMatch::Local { tree, nodes }) => {
                let schema = query.schema.clone().unwrap_or_default();
                Ok(matcher.parse_value(&tree, nodes[0], &schema).into())
            }
            Ok(LocatorMatch::Fallback(result)) => {
                Ok(context.secrets().expand_json_placeholders(result.response.value))
            }
            Err(failure) => Err(failure.to_error()),
        }
    })
}

fn build_query<'a>(
    context: &CallContext,
    kind: QueryKind,
    locator: &'a str,
    scope: &'a Scope,
    options: &'a FindOptions,
) -> Result<Query<'a>> {
    let is_extract = kind == QueryKind::Extract;
    if is_extract && (options.verify.is_some() || options.zoom || options.confidence.is_some()) {
        return Err(Error::script(
            "Options `verify`, `zoom` and `confidence` are for `find`, not `extract`.",
        ));
    }
    if !is_extract && options.schema.is_some() {
        return Err(Error::script("Option `schema` is for `extract`, not `find`."));
    }
    Ok(Query {
        verify: !is_extract && options.verify.unwrap_or(context.options().model.verify),
        zoom: options.zoom,
        min_confidence: options.confidence.map(|fraction| fraction.0),
        schema: options.schema.as_ref().map(ValueSchema::parse).transpose()?,
        ..Query::new(kind, locator, &options.fallback, scope)
    })
}
