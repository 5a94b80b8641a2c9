//! Words that pages use for the same thing. `|` separates terms; lists of single words use spaces.

/// Terms that mean the same on any page.
pub const SYNONYMS: &[&str] = &[
    "log in|sign in|login|signin|log on",
    "log out|sign out|logout|signout|log off",
    "sign up|signup",
    "email address|e mail address|e mail|email",
    "username|user name",
    "phone number|telephone|phone",
    "last name|surname|family name",
    "first name|given name",
    "zip code|postal code|postcode",
    "ok|okay",
    "previous page|previous|prev",
    "next page|next",
    "rows per page|items per page|results per page|page size",
    "quantity|qty",
    "colour|color",
];

/// Terms with similar meanings. One never finds another, but it is not absent beside another.
pub const RELATED_TERMS: &[&str] = &[
    "add|new|create",
    "delete|remove|trash|discard",
    "remove|x",
    "edit|modify|change",
    "ok|yes|confirm",
    "save|submit|update",
    "send|submit",
    "retry|try again",
    "close|dismiss",
    "next|continue",
    "back|previous",
    "accept|agree|allow",
    "reject|decline|deny",
    "refresh|reload",
    "download|export",
    "upload|import|attach",
    "sign up|signup|register|create account",
    "place order|pay|checkout|check out|buy|purchase",
    "coupon|promo|voucher|discount",
    "cart|basket|bag",
    "settings|preferences",
    "phone|mobile",
    "search|find|filter",
];

/// Common given names that are not also ordinary nouns.
pub const GIVEN_NAMES: &str = "\
    aaron ada adam ahmed alan albert alex ali alice amanda amy ana andrew ann anna anne anthony \
    barbara ben betty bob brian carlos carol charles chris daniel dave david diana donald elena \
    elizabeth emily emma eric eve fatima frank george hannah helen henry ivan jack james jane \
    jason jennifer jessica jim joe john jose joseph juan julia karen kate kevin laura linda lisa \
    lucy luis margaret maria mary matthew mei michael mike mohammed nancy nina olivia omar paul \
    peter priya rachel raj richard robert ryan sam sara sarah sofia steve susan thomas tim tom \
    wei william yuki";

pub const PERSON_NOUNS: &str = "person user member employee collaborator contact customer teammate \
    colleague participant attendee guest candidate patient student author admin account";

/// Nouns for the entries of a list. The nouns of a group can denote the same entries.
pub const ENTITY_NOUNS: &[&str] = &[
    PERSON_NOUNS,
    "email mail message conversation thread inbox",
    "file folder document directory attachment notebook",
    "product article",
    "task todo issue ticket story bug",
    "repository repo",
    "post comment reply review",
    "order",
    "invoice",
    "claim",
    "transaction payment",
    "project",
    "plan",
    "test",
    "suite",
    "run job build deployment",
    "experiment",
    "model",
    "dataset database",
    "event meeting appointment booking reservation",
    "service server",
    "package extension plugin app",
    "key token",
    "step stage",
    "question",
    "note",
    "category",
    "channel",
    "team",
    "bucket",
    "branch",
    "commit",
    "version release",
    "report",
    "course lesson",
    "book",
    "song track",
    "video movie",
    "flight",
    "recipe",
    "device",
    "subscription",
    "notification",
    "label",
];

/// Nouns for a property of an entry.
pub const ATTRIBUTE_NOUNS: &str = "price total subtotal amount cost status state role quantity \
    date time duration size owner assignee priority type category plan email age salary stock \
    balance score rating location version author description count value";

/// Words that are the value of a status.
pub const STATUS_WORDS: &str = "open closed merged draft active inactive pending paid unpaid \
    failed passed running finished completed complete done approved denied rejected canceled \
    cancelled shipped delivered online offline overdue published archived suspended invited \
    processing refunded queued scheduled";

/// Verbs that start a control's label.
pub const COMMAND_VERBS: &str = "accept reject decline cancel retry log sign login logout signin \
    signout signup add delete remove edit save send undo redo reply download upload export import \
    publish approve archive restore rename subscribe unsubscribe follow unfollow register checkout \
    buy pay create new confirm update change close copy move share view select submit reset clear \
    search invite repeat verify show hide";

pub const NEGATIONS: &str = "no not never non cannot can't don't doesn't didn't isn't aren't \
    wasn't weren't won't couldn't hasn't haven't without unable failed";
