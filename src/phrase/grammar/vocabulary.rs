//! The grammar's words. `|` separates alternatives; lists of single words use spaces.

use std::cmp::Ordering;

use super::ast::{
    Color, Comparison, ElementState, NameSource, Ordinal, PageProperty, RelationOperator, Side,
    StateFilter,
};
use super::element_type::ElementType;

pub const ARTICLES: &str = "the|a|an";

/// Words that no rule can evaluate.
pub const JUDGMENT_WORDS: &str = "looks look seems seem feels feel resembles nicely properly \
    correctly cheapest priciest costliest biggest largest smallest longest shortest highest lowest \
    tallest widest youngest tidy beautiful readable aligned overlaps";

/// Words that make a lower-case name a clause and not a label.
pub const CLAUSE_WORDS: &str = "that which who whose whatever whichever whoever";

/// Words that start a label even in lower case, where others may describe: "the big round button".
pub const LABEL_PREFIXES: &str = "accept reject decline cancel retry log sign login logout signin \
    signout signup password add delete remove edit save send undo redo reply download upload \
    export import publish approve archive restore rename subscribe unsubscribe follow unfollow \
    register checkout buy pay";

pub const ELEMENT_TYPES: &[(ElementType, &str)] = {
    use ElementType::*;
    &[
        (Accordion, "accordion|expander|accordion item"),
        (Alert, "alert|toast|notification|banner|snackbar|status message|notice|callout"),
        (Alert, "flash message|toast message|alert message|alert box|toast notification"),
        (Amount, "amount|price|dollar amount"),
        (Avatar, "avatar|profile picture|profile photo|user avatar"),
        (Badge, "badge|counter|count badge"),
        (Breadcrumb, "breadcrumb|breadcrumb trail"),
        (Button, "button|btn|icon button|toggle button"),
        (Calendar, "calendar|datepicker|date picker"),
        (Card, "card|tile|widget|stat|metric"),
        (Cell, "cell|table cell"),
        (Chart, "chart|graph|canvas|plot"),
        (Checkbox, "checkbox|check box|tickbox|tick box"),
        (Column, "column|lane"),
        (ColumnHeader, "column header|column heading|column title|header cell"),
        (HeaderRow, "table header|header row|table head"),
        (Day, "day"),
        (Dialog, "dialog|dialog box|modal|modal dialog|popup|pop up|prompt|window"),
        (Dialog, "confirmation dialog|confirmation modal|confirm dialog"),
        (Dropdown, "dropdown|drop down|select|select box|selector|combobox|combo box|picker"),
        (Dropdown, "dropdown menu|dropdown list|select menu|select list|listbox|list box"),
        (Dropdown, "selectbox|multiselect|multi select|autocomplete|filter"),
        (Editor, "editor|text editor|code editor"),
        (Element, "element|control"),
        (Error, "error|error message|error text|validation error|validation message"),
        (Error, "error alert|error banner|error toast|error notification|error box"),
        (Field, "field|input|box|textbox|text box|text field|text input|input field|input box"),
        (Field, "form field|spinbutton|spinner field|number field|number input|picker|stepper"),
        (Footer, "footer|page footer"),
        (Form, "form"),
        (Header, "header|page header|top bar|topbar|title bar|app bar|site header|masthead"),
        (Heading, "heading|title|headline|section heading|section title|subheading|subheader"),
        (Icon, "icon|symbol"),
        (Image, "image|img|picture|photo|thumbnail|illustration"),
        (Info, "info message|info alert|info banner|info box|information message"),
        (Item, "item|list item|entry|line item|line|result|search result"),
        (Label, "label|caption"),
        (Link, "link|hyperlink|anchor"),
        (List, "list|listing|tree"),
        (Logo, "logo"),
        (MainContent, "main content|main area|content area"),
        (MainHeading, "main heading|page heading|page title|main title|h1"),
        (Menu, "menu|context menu|submenu"),
        (MenuItem, "menu item|menu entry|menu option|menu link|nav item|nav link|tree item"),
        (MenuItem, "navigation item|navigation link|tree node"),
        (Message, "message"),
        (Navigation, "navigation|nav|navbar|nav bar|navigation bar|menu bar|navigation menu"),
        (Navigation, "menubar|main menu|main navigation|main nav|nav menu"),
        (Number, "number|value|figure|count|percentage"),
        (Option, "option|choice|suggestion"),
        (Page, "page|screen|current page|app"),
        (PageLink, "page button|page link"),
        (Pagination, "pagination|pager|paginator"),
        (ProgressBar, "progress bar|progressbar|meter"),
        (Radio, "radio|radio button|radio option"),
        (Row, "row|table row|record|data row"),
        (SearchBox, "search box|searchbox|search field|search input|search bar"),
        (Section, "section|panel|area|group|region|pane|block|fieldset|frame|box"),
        (Section, "radio group"),
        (Sidebar, "sidebar|side bar|side nav|sidenav|side menu|side navigation|left nav"),
        (Sidebar, "left menu|left navigation|sidebar menu|side panel|drawer"),
        (Slider, "slider|range slider"),
        (Spinner, "spinner|loading spinner|loading indicator|loader"),
        (StatusBadge, "status badge|status label|status tag|status pill|status chip"),
        (StatusBar, "status bar|statusbar"),
        (Success, "success message|success alert|success banner|success toast"),
        (Success, "success notification|success box"),
        (Switch, "switch|toggle|toggle switch"),
        (Tab, "tab"),
        (Table, "table|grid|data table|data grid"),
        (Tag, "tag|chip|pill"),
        (Terminal, "terminal"),
        (Text, "text|paragraph|word|note|hint|helper text"),
        (TextArea, "textarea|text area"),
        (Toolbar, "toolbar|tool bar"),
        (Tooltip, "tooltip|tool tip"),
        (UploadArea, "upload area|drop zone|dropzone|drop area|file input|file uploader"),
        (Warning, "warning|warning message|warning alert|warning banner|warning box"),
    ]
};

/// Words that denote a field only after its name: "Organic filter", "Start date picker".
pub const FIELD_SUFFIXES: &str =
    "filter|setting|date field|date picker|time picker|color picker|colour picker";

/// What may stand between a type and its name.
pub const NAME_SOURCES: &[(NameSource, &str)] = {
    use NameSource::*;
    &[
        (Any, "named|called|labelled|labeled|titled|saying|reading|that says|that reads"),
        (Any, "with text|with the text|with label|with the label|with name|with the name"),
        (Placeholder, "with placeholder|with the placeholder|with placeholder text"),
        (Tooltip, "with tooltip|with the tooltip|with title|with the title"),
        (Value, "with value|with the value|set to"),
    ]
};

pub const ORDINAL_WORDS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth \
    eleventh twelfth";

pub const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven \
    twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";

/// A number before one of these is a date, and not a quantity.
pub const MONTHS: &str = "january february march april may june july august september october \
    november december jan feb mar apr jun jul aug sep oct nov dec";

pub const ORDINALS: &[(Ordinal, &str)] = &[
    (Ordinal::FromEnd(0), "last|final"),
    (Ordinal::FromEnd(1), "second last|second to last|next to last|penultimate"),
    (Ordinal::Furthest(Side::Top), "top|topmost|upper"),
    (Ordinal::Furthest(Side::Bottom), "bottom|bottommost|lower"),
    (Ordinal::Furthest(Side::Left), "left|leftmost|left most|left hand"),
    (Ordinal::Furthest(Side::Right), "right|rightmost|right most|right hand"),
];

pub const OPERATORS: &[(RelationOperator, &str)] = {
    use RelationOperator::*;
    &[
        (In, "in|inside|within|inside of|among"),
        (Of, "for|of|on|from|at|belonging to|by|assigned to"),
        (With, "with|containing|showing|having|that has|that contains|that shows|that is"),
        (With, "which has|which contains|which shows|which is|that says|saying|mentioning"),
        (With, "with the subject|with subject|with the title|with the text|marked|tagged"),
        (Beside, "next to|beside|near|alongside|right next to|adjacent to"),
        (Under, "under|beneath|underneath"),
        (Toward(Side::Bottom), "below"),
        (Toward(Side::Top), "above|over"),
        (Toward(Side::Left), "left of|to the left of|on the left of"),
        (Toward(Side::Right), "right of|to the right of|on the right of"),
        (After, "after|following"),
        (Before, "before|preceding"),
    ]
};

pub const WHERE: &str = "where|where the|whose|in which|in which the";

pub const DIRECTLY: &str = "directly|just|right|immediately";

pub const POSITIONS: &[(&[Side], &str)] = &[
    (&[Side::Top], "top|very top"),
    (&[Side::Bottom], "bottom|very bottom"),
    (&[Side::Left], "left|far left"),
    (&[Side::Right], "right|far right"),
    (&[Side::Top, Side::Left], "top left|upper left"),
    (&[Side::Top, Side::Right], "top right|upper right"),
    (&[Side::Bottom, Side::Left], "bottom left|lower left"),
    (&[Side::Bottom, Side::Right], "bottom right|lower right"),
];

pub const COLORS: &[(Color, &str)] = &[
    (Color::Black, "black"),
    (Color::Blue, "blue"),
    (Color::Gray, "gray|grey"),
    (Color::Green, "green"),
    (Color::Orange, "orange"),
    (Color::Pink, "pink"),
    (Color::Purple, "purple|violet"),
    (Color::Red, "red"),
    (Color::Teal, "teal|cyan|turquoise"),
    (Color::White, "white"),
    (Color::Yellow, "yellow"),
];

pub const STATES: &[(StateFilter, &str)] = {
    use ElementState::*;
    &[
        (StateFilter::require(Checked), "checked|ticked|on|switched on|turned on|toggled on"),
        (
            StateFilter::exclude(Checked),
            "unchecked|unticked|off|switched off|turned off|toggled off",
        ),
        (StateFilter::require(Disabled), "disabled|greyed out|grayed out"),
        (StateFilter::exclude(Disabled), "enabled|clickable"),
        (StateFilter::require(Empty), "empty|blank|cleared"),
        (StateFilter::exclude(Empty), "filled|filled in|pre filled|prefilled"),
        (StateFilter::require(Focused), "focused|focussed|in focus"),
        (
            StateFilter::require(Indeterminate),
            "indeterminate|mixed|partly checked|partially checked",
        ),
        (StateFilter::require(InView), "in view|in the viewport"),
        (StateFilter::exclude(InView), "out of view"),
        (
            StateFilter::require(Invalid),
            "invalid|marked invalid|marked as invalid|in an error state",
        ),
        (StateFilter::exclude(Invalid), "valid"),
        (StateFilter::require(Masked), "masked"),
        (StateFilter::require(Open), "open|opened|expanded"),
        (StateFilter::exclude(Open), "closed|collapsed"),
        (StateFilter::require(ReadOnly), "read only|readonly"),
        (StateFilter::exclude(ReadOnly), "editable"),
        (StateFilter::require(Required), "required|mandatory|marked as required|marked required"),
        (StateFilter::require(Selected), "selected|active|current|chosen|pressed|highlighted"),
        (StateFilter::require(Selected), "currently selected"),
        (StateFilter::exclude(Required), "optional"),
        (StateFilter::exclude(Selected), "unselected|deselected"),
        (StateFilter::require(StruckThrough), "struck through|crossed out|struck out"),
        (
            StateFilter::require(Visible),
            "visible|shown|displayed|present|showing|listed|there|rendered",
        ),
        (StateFilter::require(Visible), "offered|on the page|on screen|on the screen"),
        (StateFilter::exclude(Visible), "hidden|gone|absent|missing|invisible"),
    ]
};

pub const BE: &str = "is|are|was|were|'s|should be|must be|remains|remain|stays|stay|becomes";
pub const BE_NOT: &str = "is not|are not|isn't|aren't|is no longer|are no longer|should not be|\
    shouldn't be|must not be|is not yet";
pub const DO_NOT: &str = "does not|do not|doesn't|don't|no longer|should not|shouldn't";
pub const ADVERBS: &str = "now|still|currently|already|also";
pub const THERE_IS: &str = "there is|there are|there 's|there should be|i see|i can see|\
    i should see|we see|we should see|the user sees|the user can see|the user should see";
pub const THERE_IS_NOT: &str = "there isn't|there aren't|there is not|there are not|\
    there should not be|there shouldn't be|i don't see|i do not see|i can't see|i cannot see|\
    i should not see|i shouldn't see|the user does not see|the user should not see";
pub const ON_THE_PAGE: &str = "on the page|on this page|on the screen|on screen|anywhere|\
    anywhere on the page";
pub const APPEAR: &str = "appears|appear|exists|exist|shows up|has appeared";
pub const DISAPPEAR: &str = "disappears|disappear|disappeared|has disappeared|have disappeared";
pub const LIE: &str = "sits|sit|lies|lie|comes|come|appears|appear";
pub const HAVE: &str = "has|have|contains|contain|shows|show|lists|list|includes|include|\
    displays|display|offers|offer|holds";
pub const SORTED: &str = "sorted|ordered";

pub const SORT_DIRECTIONS: &[(Ordering, &str)] = &[
    (Ordering::Less, "ascending|in ascending order|a to z|from a to z|low to high|asc"),
    (Ordering::Less, "alphabetically|from low to high"),
    (Ordering::Greater, "descending|in descending order|z to a|from z to a|high to low|desc"),
    (Ordering::Greater, "from high to low"),
];

pub const VALUE_VERBS: &[(Comparison, &str)] = {
    use Comparison::*;
    &[
        (
            Shows,
            "says|say|reads|read|shows|show|displays|display|has text|has the text|states|asks",
        ),
        (Shows, "shows the text|shows the message|shows the value|displays the text"),
        (Contains, "contains|contain|includes|include|mentions|mention|lists|list"),
        (Contains, "contains the text|contains text|contain the text|contains the word"),
        (Equals, "equals|equal|has value|has the value|have the value|holds|has a value of"),
        (Equals, "says exactly|reads exactly"),
        (StartsWith, "starts with|start with|begins with|begin with"),
        (EndsWith, "ends with|end with|ends in"),
    ]
};

pub const INEQUALITIES: &[(Comparison, &str)] = &[
    (Comparison::Ordered(Ordering::Greater), "more than|greater than|over|above|higher than"),
    (Comparison::Ordered(Ordering::Less), "less than|under|below|lower than"),
    (Comparison::NotOrdered(Ordering::Less), "at least"),
    (Comparison::NotOrdered(Ordering::Greater), "at most|no more than"),
];

/// What may stand between "is" and a value.
pub const VALUE_PREFIXES: &str = "set to|at|equal to|exactly|marked as|marked|filled with|showing|\
    pre filled with|prefilled with|filled in with|titled|named|called|labelled|labeled|shown as|\
    listed as|displayed as|tagged|tagged as";

/// The names that an attribute may have on a page, and the verbs that imply it.
pub const IMPLIED_ATTRIBUTES: &[(&str, &str)] = &[
    ("office|location|city|country", "works in|work in|based in|located in|lives in|live in"),
    ("position|role|job title", "works as|work as"),
    ("from|sender|author", "from|sent by|written by"),
    ("author|created by|creator|user", "created by|opened by|posted by"),
    ("date", "dated"),
    ("due date|due|deadline", "due on|due"),
    ("time|date", "arrived at|sent at|received at"),
    ("assignee|assigned to|owner", "assigned to|owned by"),
    ("salary", "earns|earn"),
    ("duration|time", "took|takes|lasted"),
    ("price|unit price|cost", "costs|cost|priced at"),
];

pub const PAGE_PROPERTIES: &[(PageProperty, &str)] = &[
    (PageProperty::Title, "page title|document title|tab title|window title|title of the page"),
    (PageProperty::Title, "title|browser title|browser tab title"),
    (PageProperty::Url, "url|page url|current url"),
];
