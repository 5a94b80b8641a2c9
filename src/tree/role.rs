//! Element roles: those of ARIA, and a few that ARIA does not define.

use serde::{Deserialize, Serialize};

macro_rules! roles {
    ($($variant:ident $name:literal),* $(,)?) => {
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Role {
            $(#[serde(rename = $name)] $variant,)*
            #[default]
            #[serde(rename = "generic", other)]
            Generic,
        }

        impl Role {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Generic => "generic",
                }
            }
        }
    };
}

roles! {
    Alert "alert", AlertDialog "alertdialog", Article "article", Banner "banner", Button "button",
    Canvas "canvas", Caption "caption", Cell "cell", Checkbox "checkbox",
    ColumnHeader "columnheader", Combobox "combobox", Complementary "complementary",
    ContentInfo "contentinfo", Definition "definition", Dialog "dialog", Document "document",
    Figure "figure", Form "form", Frame "frame", Grid "grid", GridCell "gridcell", Group "group",
    Heading "heading", Image "image", Label "label", Link "link", List "list", Listbox "listbox",
    ListItem "listitem", Log "log", Main "main", Menu "menu", MenuBar "menubar",
    MenuItem "menuitem", MenuItemCheckbox "menuitemcheckbox", MenuItemRadio "menuitemradio",
    Meter "meter", Navigation "navigation", Option "option", Paragraph "paragraph",
    ProgressBar "progressbar", Radio "radio", RadioGroup "radiogroup", Region "region", Row "row",
    RowGroup "rowgroup", RowHeader "rowheader", ScrollBar "scrollbar", Search "search",
    Searchbox "searchbox", Separator "separator", Slider "slider", SpinButton "spinbutton",
    Status "status", Switch "switch", Tab "tab", Table "table", TabList "tablist",
    TabPanel "tabpanel", Term "term", Text "text", Textbox "textbox", Toolbar "toolbar",
    Tooltip "tooltip", Tree "tree", TreeGrid "treegrid", TreeItem "treeitem", Window "window",
}

impl Role {
    /// Whether the role is an interactive widget.
    pub fn is_control(self) -> bool {
        use Role::*;
        self.is_checkable()
            || matches!(
                self,
                Button
                    | Combobox
                    | Link
                    | Listbox
                    | MenuItem
                    | Option
                    | Searchbox
                    | Slider
                    | SpinButton
                    | Tab
                    | Textbox
                    | TreeItem
            )
    }

    pub fn is_checkable(self) -> bool {
        use Role::*;
        matches!(self, Checkbox | MenuItemCheckbox | MenuItemRadio | Radio | Switch)
    }
}
