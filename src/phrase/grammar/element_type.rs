//! The element types that the grammar has words for.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ElementType {
    Accordion,
    Alert,
    Amount,
    Avatar,
    Badge,
    Breadcrumb,
    Button,
    Calendar,
    Card,
    Cell,
    Chart,
    Checkbox,
    Column,
    ColumnHeader,
    Day,
    Dialog,
    Dropdown,
    Editor,
    Element,
    Error,
    Field,
    Footer,
    Form,
    Header,
    HeaderRow,
    Heading,
    Icon,
    Image,
    Info,
    Item,
    Label,
    Link,
    List,
    Logo,
    MainContent,
    MainHeading,
    Menu,
    MenuItem,
    Message,
    Navigation,
    Number,
    Option,
    Page,
    PageLink,
    Pagination,
    ProgressBar,
    Radio,
    Row,
    SearchBox,
    Section,
    Sidebar,
    Slider,
    Spinner,
    StatusBadge,
    StatusBar,
    Success,
    Switch,
    Tab,
    Table,
    Tag,
    Terminal,
    Text,
    TextArea,
    Toolbar,
    Tooltip,
    UploadArea,
    Warning,
}

impl ElementType {
    pub fn is_control(self) -> bool {
        use ElementType::*;
        self.is_field() || matches!(self, Button | Link | MenuItem | Option | PageLink | Tab)
    }

    /// Whether it is named by a label and not by its content.
    pub fn is_field(self) -> bool {
        use ElementType::*;
        matches!(self, Checkbox | Dropdown | Editor | Field | Radio | SearchBox | Slider | Switch)
            || self == TextArea
    }

    /// Whether it is one of many, identified by its content.
    pub fn is_item(self) -> bool {
        matches!(self, Self::Card | Self::Item | Self::Row)
    }

    /// Whether it is a message from the application.
    pub fn is_notice(self) -> bool {
        use ElementType::*;
        matches!(self, Alert | Error | Info | Message | Success | Warning)
    }

    /// Whether it contains other elements and is named by a title.
    pub fn is_region(self) -> bool {
        use ElementType::*;
        matches!(self, Breadcrumb | Calendar | Card | Dialog | Footer | Form | Header | List)
            || matches!(self, MainContent | Menu | Navigation | Pagination | Section | Sidebar)
            || matches!(self, StatusBar | Table | Toolbar)
    }
}
