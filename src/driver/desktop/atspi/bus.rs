//! D-Bus calls and signals on the accessibility bus.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::connection::Builder;
use zbus::{
    Connection, DynamicType, MatchRule, Message, MessageStream, OwnedObjectPath, OwnedVariant, Type,
};

use crate::tree::NodeId;

pub(super) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(super) const COMPONENT: &str = "org.a11y.atspi.Component";
const REGISTRY: &str = "org.a11y.atspi.Registry";
const CONNECT_ATTEMPT_TIMEOUT: Duration = Duration::from_secs(4);

/// The bus address of an accessible object or of an application's root.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Object {
    pub owner: Arc<str>,
    path: Arc<str>,
}

pub(super) type Address = (String, OwnedObjectPath);

impl Object {
    fn new(owner: &str, path: &str) -> Self {
        Self { owner: owner.into(), path: path.into() }
    }

    pub fn from_address((owner, path): &Address) -> Self {
        Self::new(owner, path.as_str())
    }

    /// The parent of every application's root.
    pub fn desktop() -> Self {
        Self::new(REGISTRY, "/org/a11y/atspi/accessible/root")
    }

    /// `part_index` distinguishes the nodes that are derived from one object.
    pub fn to_node_id(&self, part_index: u8) -> NodeId {
        let mut hasher = DefaultHasher::new();
        (self, part_index).hash(&mut hasher);
        NodeId(hasher.finish())
    }
}

pub(super) struct Bus(Connection);

/// Collects the objects that emitted a change signal.
pub(super) struct ChangeTracker {
    stream: MessageStream,
    changed_objects: HashSet<Object>,
}

/// Connects to the accessibility bus of `session`. This starts the bus and its registry if necessary.
/// It retries for as long as it gets no response, so the caller must set a timeout.
pub(super) async fn connect(session: &str) -> zbus::Result<(Bus, ChangeTracker)> {
    loop {
        // A request has gone unanswered while another program was starting the bus.
        if let Ok(result) =
            tokio::time::timeout(CONNECT_ATTEMPT_TIMEOUT, try_connect(session)).await
        {
            return result;
        }
    }
}

async fn try_connect(session: &str) -> zbus::Result<(Bus, ChangeTracker)> {
    let session = Bus(Builder::address(session).build().await?);
    let launcher = Object::new("org.a11y.Bus", "/org/a11y/bus");
    let address: String =
        session.try_call_method(&launcher, "org.a11y.Bus", "GetAddress", &()).await?;
    let bus = Bus(Builder::address(address.as_str()).build().await?);
    let rule = MatchRule::builder()
        .msg_type(zbus::message::Type::Signal)
        .interface("org.a11y.atspi.Event.Object")
        .build()?;
    let stream = MessageStream::for_match_rule(rule, &bus.0, None).await?;
    // Toolkits emit no events until a client registers for them.
    let registry = Object::new(REGISTRY, "/org/a11y/atspi/registry");
    bus.try_call_method::<()>(&registry, REGISTRY, "RegisterEvent", &("object:",)).await?;
    Ok((bus, ChangeTracker { stream, changed_objects: HashSet::new() }))
}

impl Bus {
    pub async fn try_call_method<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> zbus::Result<T> {
        let reply = self.0.call_method(
            Some(&*object.owner),
            &*object.path,
            Some(interface),
            method,
            arguments,
        );
        reply.await?.body().deserialize()
    }

    /// Returns `None` if `object` no longer exists or does not implement `method`.
    pub async fn call_method<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<T> {
        self.try_call_method(object, interface, method, arguments).await.ok()
    }

    /// Reads one property. `GetAll` is avoided because it crashes Qt 5.
    pub async fn get_property<T: TryFrom<OwnedVariant>>(
        &self,
        object: &Object,
        interface: &str,
        name: &str,
    ) -> Option<T> {
        let value: OwnedVariant = self
            .call_method(object, "org.freedesktop.DBus.Properties", "Get", &(interface, name))
            .await?;
        value.try_into().ok()
    }

    pub async fn get_children(&self, object: &Object) -> zbus::Result<Vec<Object>> {
        let children: Vec<Address> =
            self.try_call_method(object, ACCESSIBLE, "GetChildren", &()).await?;
        Ok(children.iter().map(Object::from_address).collect())
    }

    pub async fn get_pid(&self, object: &Object) -> Option<u32> {
        const DAEMON: &str = "org.freedesktop.DBus";
        let daemon = Object::new(DAEMON, "/org/freedesktop/DBus");
        self.call_method(&daemon, DAEMON, "GetConnectionUnixProcessID", &(&*object.owner,)).await
    }
}

impl ChangeTracker {
    pub fn take_changed(&mut self) -> HashSet<Object> {
        std::mem::take(&mut self.changed_objects)
    }

    pub fn mark_changed(&mut self, objects: impl IntoIterator<Item = Object>) {
        self.changed_objects.extend(objects);
    }

    /// Runs `calls` and records the signals that arrive before their last reply. Without this,
    /// replies would be blocked behind unread signals.
    pub async fn record_during<T>(&mut self, calls: impl Future<Output = T>) -> T {
        tokio::pin!(calls);
        let result = loop {
            tokio::select! {
                result = &mut calls => break result,
                Some(Ok(message)) = self.stream.next() => self.record_signal(&message),
            }
        };
        while let Some(Some(Ok(message))) = self.stream.next().now_or_never() {
            self.record_signal(&message);
        }
        result
    }

    fn record_signal(&mut self, message: &Message) {
        let header = message.header();
        if let (Some(owner), Some(path)) = (header.sender(), header.path()) {
            self.changed_objects.insert(Object::new(owner.as_str(), path.as_str()));
        }
    }
}
