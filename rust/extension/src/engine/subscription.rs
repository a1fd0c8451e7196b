//! A signal connection that ends with its owner.

use godot::prelude::*;

use super::Held;

/// Calls a closure on a node's signal until it is dropped.
pub struct Subscription {
    source: Gd<Object>,
    signal: &'static str,
    callable: Callable,
}

impl Subscription {
    /// Connects `handler`, which gets the signal's arguments.
    pub fn new(
        source: &Gd<impl Inherits<Object>>,
        signal: &'static str,
        handler: impl Fn(&[&Variant]) + 'static,
    ) -> Self {
        let mut source = source.clone().upcast::<Object>();
        // The copy keeps the handler alive when it drops its own subscription.
        let handler = std::rc::Rc::new(handler);
        let callable = Callable::from_fn(signal, move |arguments| handler.clone()(arguments));
        source.connect(signal, &callable);
        Self { source, signal, callable }
    }

    /// Connects `handler` to a signal whose first argument is a node. It gets that node, if it is alive.
    pub fn with_node(
        source: &Gd<impl Inherits<Object>>,
        signal: &'static str,
        handler: impl Fn(Gd<Node>) + 'static,
    ) -> Self {
        Self::new(source, signal, move |arguments| {
            let node = arguments.first().and_then(|node| node.try_to::<Gd<Node>>().ok());
            if let Some(node) = node.alive() {
                handler(node);
            }
        })
    }

    /// Whether the signal's object still exists.
    pub fn is_alive(&self) -> bool {
        self.source.is_instance_valid()
    }

    /// Whether both subscriptions are to signals of one object.
    pub fn has_source_of(&self, other: &Self) -> bool {
        super::same(&self.source, &other.source)
    }

    /// Whether the signal is one of `node`'s.
    pub fn is_on(&self, node: &Gd<Node>) -> bool {
        super::same(&self.source, node)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if self.source.is_instance_valid() && self.source.is_connected(self.signal, &self.callable)
        {
            self.source.disconnect(self.signal, &self.callable);
        }
    }
}
