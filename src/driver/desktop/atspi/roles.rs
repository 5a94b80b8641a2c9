//! Maps AT-SPI roles and states to those of the element tree.

use atspi_common::{Role as AtspiRole, State as AtspiState, StateSet};

use crate::tree::{Role, State};

/// A role as it arrives on the bus. A toolkit may send one that [`AtspiRole`] does not define.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RawRole(pub u32);

impl RawRole {
    /// `ATSPI_ROLE_SWITCH`, which `atspi-common` 0.14 does not define.
    const SWITCH: Self = Self(130);

    pub fn to_atspi_role(self) -> AtspiRole {
        AtspiRole::try_from(self.0).unwrap_or(AtspiRole::Unknown)
    }

    pub fn to_tree_role(self) -> Role {
        match self.to_atspi_role() {
            AtspiRole::Alert | AtspiRole::Notification | AtspiRole::InfoBar => Role::Alert,
            AtspiRole::Canvas | AtspiRole::DrawingArea | AtspiRole::CHART => Role::Canvas,
            AtspiRole::CheckBox => Role::Checkbox,
            AtspiRole::CheckMenuItem => Role::MenuItemCheckbox,
            AtspiRole::ColumnHeader | AtspiRole::TableColumnHeader => Role::ColumnHeader,
            AtspiRole::ComboBox => Role::Combobox,
            AtspiRole::Dialog => Role::Dialog,
            AtspiRole::Icon | AtspiRole::Image => Role::Image,
            AtspiRole::Label => Role::Label,
            AtspiRole::List => Role::List,
            AtspiRole::ListItem => Role::ListItem,
            AtspiRole::Menu | AtspiRole::PopupMenu => Role::Menu,
            AtspiRole::MenuBar => Role::MenuBar,
            AtspiRole::MenuItem | AtspiRole::TearoffMenuItem => Role::MenuItem,
            AtspiRole::PageTab => Role::Tab,
            AtspiRole::PageTabList => Role::TabList,
            AtspiRole::PasswordText | AtspiRole::Text | AtspiRole::Editbar | AtspiRole::Entry => {
                Role::Textbox
            }
            AtspiRole::ProgressBar => Role::ProgressBar,
            AtspiRole::Button | AtspiRole::ToggleButton | AtspiRole::PushButtonMenu => Role::Button,
            AtspiRole::RadioButton => Role::Radio,
            AtspiRole::RadioMenuItem => Role::MenuItemRadio,
            AtspiRole::RowHeader | AtspiRole::TableRowHeader => Role::RowHeader,
            AtspiRole::ScrollBar => Role::ScrollBar,
            AtspiRole::Separator => Role::Separator,
            AtspiRole::Dial | AtspiRole::Slider => Role::Slider,
            AtspiRole::SpinButton => Role::SpinButton,
            AtspiRole::StatusBar => Role::Status,
            AtspiRole::Table | AtspiRole::TreeTable => Role::Table,
            AtspiRole::TableCell => Role::Cell,
            AtspiRole::Terminal | AtspiRole::Log => Role::Log,
            AtspiRole::ToolBar => Role::Toolbar,
            AtspiRole::ToolTip => Role::Tooltip,
            AtspiRole::Tree => Role::Tree,
            AtspiRole::Header => Role::Banner,
            AtspiRole::Footer => Role::ContentInfo,
            AtspiRole::Paragraph => Role::Paragraph,
            AtspiRole::Caption => Role::Caption,
            AtspiRole::DocumentFrame
            | AtspiRole::DocumentSpreadsheet
            | AtspiRole::DocumentPresentation
            | AtspiRole::DocumentText
            | AtspiRole::DocumentWeb
            | AtspiRole::DocumentEmail => Role::Document,
            AtspiRole::Heading => Role::Heading,
            AtspiRole::Form => Role::Form,
            AtspiRole::Link => Role::Link,
            AtspiRole::TableRow => Role::Row,
            AtspiRole::TreeItem => Role::TreeItem,
            AtspiRole::ListBox => Role::Listbox,
            AtspiRole::Grouping => Role::Group,
            AtspiRole::LevelBar => Role::Meter,
            AtspiRole::Definition | AtspiRole::DescriptionValue => Role::Definition,
            AtspiRole::Article => Role::Article,
            AtspiRole::Landmark => Role::Region,
            AtspiRole::Static => Role::Text,
            AtspiRole::DescriptionTerm => Role::Term,
            _ if self == Self::SWITCH => Role::Switch,
            _ => Role::Generic,
        }
    }
}

/// Parses the reply to `GetState`, least significant word first. Unknown states are ignored.
pub(super) fn parse_states(words: &[u32]) -> StateSet {
    let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    StateSet::from_bits(bits).unwrap_or_else(|error| StateSet::new(error.truncate()))
}

pub(super) fn map_states(states: StateSet, atspi_role: AtspiRole, role: Role) -> State {
    let mapping = [
        (AtspiState::Busy, State::BUSY),
        (AtspiState::Checked, if role == Role::Button { State::PRESSED } else { State::CHECKED }),
        (AtspiState::Pressed, State::PRESSED),
        (AtspiState::Expanded, State::EXPANDED),
        (AtspiState::Focused, State::FOCUSED),
        (AtspiState::Indeterminate, State::MIXED),
        (AtspiState::InvalidEntry, State::INVALID),
        (AtspiState::Modal, State::MODAL),
        (AtspiState::Multiselectable, State::MULTIPLE),
        (AtspiState::Required, State::REQUIRED),
        (AtspiState::Selected, State::SELECTED),
    ];
    let mut state: State = mapping
        .iter()
        .filter(|(atspi_state, _)| states.contains(*atspi_state))
        .map(|(_, tree_state)| *tree_state)
        .collect();
    let is_field = matches!(role, Role::Textbox | Role::Searchbox | Role::SpinButton);
    let is_writable =
        states.contains(AtspiState::Editable) && !states.contains(AtspiState::ReadOnly);
    let is_enabled = states.intersects(AtspiState::Enabled | AtspiState::Sensitive);
    let is_collapsed =
        states.contains(AtspiState::Expandable) && !states.contains(AtspiState::Expanded);
    state.set(State::EDITABLE, is_writable && (is_field || role == Role::Combobox));
    state.set(State::READ_ONLY, is_field && !is_writable);
    state.set(State::DISABLED, role.is_control() && !is_enabled);
    state.set(State::COLLAPSED, is_collapsed);
    state.set(State::PASSWORD, atspi_role == AtspiRole::PasswordText);
    state.set(
        State::SCROLLABLE,
        matches!(atspi_role, AtspiRole::ScrollPane | AtspiRole::DocumentWeb),
    );
    state.set(State::OPAQUE, role == Role::Canvas);
    state
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn role_numbers_match_atspi_constants_h() {
        let roles = [43, 95, 129, 130, 9999].map(|number| RawRole(number).to_tree_role());
        assert_eq!(
            roles,
            [Role::Button, Role::Document, Role::Button, Role::Switch, Role::Generic]
        );
    }

    #[test]
    fn parses_both_state_words_and_ignores_unknown_states() {
        let expected = StateSet::new(AtspiState::Showing | AtspiState::ReadOnly);
        assert_eq!(parse_states(&[1 << 25, 1 << 11 | 1 << 31]), expected);
    }
}
