//! The contents of an array or a dictionary in a [`Value`](crate::Value).

use std::ops::Deref;
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// A list whose clones share its memory. Progress is cloned for each checkpoint and each save, and
/// would otherwise hold a large array several times.
// The `Box` is there because making an `Arc<[T]>` copies the list, which doubles a load's peak.
#[allow(clippy::redundant_allocation)]
#[derive(Clone, Debug, PartialEq)]
pub struct Items<T>(Arc<Box<[T]>>);

impl<T: Clone> Items<T> {
    /// The items, to be changed. They are copied first if a clone shares them.
    pub fn make_mut(&mut self) -> &mut [T] {
        Arc::<Box<[T]>>::make_mut(&mut self.0)
    }
}

impl<T> Deref for Items<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'a, T> IntoIterator for &'a Items<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> From<Vec<T>> for Items<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Arc::new(items.into()))
    }
}

impl<T, const N: usize> From<[T; N]> for Items<T> {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl<T> FromIterator<T> for Items<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Serialize> Serialize for Items<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self)
    }
}
