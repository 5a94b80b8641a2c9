//! The page of `tdscript cache show`: one HTML file with embedded screenshots.

use std::path::PathBuf;

use askama::Template;

use crate::cache::{CacheEntry, ReadError};

/// The path of a cache file, and its entry or the reason that it is unreadable.
pub type CacheFile = (PathBuf, Result<CacheEntry, ReadError>);

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>tdscript cache</title>
<style>
  :root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
  body { margin: 2rem }
  main { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 1.5rem }
  article { border: 1px solid #8885; border-radius: 8px; padding: 1rem; overflow-wrap: anywhere }
  h2 { font-size: 1rem; margin: .2rem 0 }
  p { margin: .2rem 0 }
  small { opacity: .7 }
  figure { position: relative; width: fit-content; margin: .8rem 0 0; overflow: hidden; outline: 1px solid #8885 }
  img { display: block; max-width: 100% }
  mark { position: absolute; background: none; outline: 2px solid #e0e }
</style>
<h1>Cache <small>{{ count }}</small></h1>
<main>
{%- for card in cards %}
<article>
{%- match card %}
{%- when Ok(card) %}
  <small>{{ card.kind }}, {{ card.date }}</small>
  <h2>{{ card.query }}</h2>
  <p>Result: <b>{{ card.result }}</b></p>
  <p>{{ card.reasoning }}</p>
  {%- if let Some(screenshot) = card.screenshot %}
  <figure>
    <img src="data:image/png;base64,{{ screenshot }}" alt="Screenshot of the query">
    {%- if let Some(style) = card.highlight_style %}<mark style="{{ style }}"></mark>{% endif %}
  </figure>
  {%- endif %}
{%- when Err(error) %}
  <p>{{ error }}</p>
{%- endmatch %}
</article>
{%- endfor %}
</main>
</html>
"#
)]
struct Page<'a> {
    cards: Vec<Result<Card<'a>, String>>,
    count: &'a str,
}

/// The displayed fields of one entry.
struct Card<'a> {
    kind: &'a str,
    date: String,
    query: &'a str,
    result: String,
    reasoning: &'a str,
    /// A PNG in Base64.
    screenshot: Option<&'a str>,
    highlight_style: Option<String>,
}

pub fn render_page(cache_files: &[CacheFile], count: &str) -> String {
    let cards = cache_files.iter().map(|(path, entry)| match entry {
        Ok(entry) => Ok(Card {
            kind: entry.kind.as_str(),
            date: format_date(entry),
            query: &entry.phrase,
            result: entry.summarize_response(),
            reasoning: &entry.response.reasoning,
            screenshot: entry.screenshot.as_deref(),
            highlight_style: format_highlight_style(entry),
        }),
        Err(error) => Err(format!("{}: {error}.", path.display())),
    });
    Page { cards: cards.collect(), count }.to_string()
}

pub fn format_date(entry: &CacheEntry) -> String {
    entry.created.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// Returns the CSS position of the located element, in percent of the screenshot's size.
fn format_highlight_style(entry: &CacheEntry) -> Option<String> {
    let bounds = entry.get_target_bounds()?;
    let image_bounds = crate::vision::get_bounds(&entry.decode_screenshot()?);
    let (horizontal, vertical) =
        (bounds.scale(100.0 / image_bounds.width), bounds.scale(100.0 / image_bounds.height));
    Some(format!(
        "left:{:.2}%;width:{:.2}%;top:{:.2}%;height:{:.2}%",
        horizontal.x, horizontal.width, vertical.y, vertical.height
    ))
}
