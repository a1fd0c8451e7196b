//! Numbers in JSON that keep their value when another program re-saves the file.
//!
//! Many JSON tools hold every number as a double: they write 3 as 3.0 or the reverse, and round
//! integers past 2^53. JSON also has no infinity or NaN. Such numbers are written as text.

use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::value::Exact;

/// An integer, which is written as text if a double would round it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Whole(pub i64);

impl Whole {
    /// Up to here, a double holds every integer exactly.
    const LARGEST_EXACT: u64 = 1 << 53;

    /// Whether it can be written as a bare number.
    pub fn fits_a_double(self) -> bool {
        self.0.unsigned_abs() <= Self::LARGEST_EXACT
    }

    /// The integer that `number` stands for, unless it has a fraction or may have been rounded.
    pub fn from_double(number: f64) -> Option<Self> {
        let is_exact = number.fract() == 0.0 && number.abs() <= Self::LARGEST_EXACT as f64;
        if is_exact { Some(Self(number as i64)) } else { None }
    }
}

impl Serialize for Whole {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.fits_a_double() { to.serialize_i64(self.0) } else { to.collect_str(&self.0) }
    }
}

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(WholeVisitor)
    }
}

/// Reads an integer from `3`, `3.0` or `"3"`.
pub(super) struct WholeVisitor;

impl Visitor<'_> for WholeVisitor {
    type Value = Whole;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a whole number")
    }

    fn visit_i64<E>(self, number: i64) -> Result<Whole, E> {
        Ok(Whole(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Whole, E> {
        match i64::try_from(number) {
            Ok(number) => Ok(Whole(number)),
            Err(_) => Err(E::invalid_value(Unexpected::Unsigned(number), &self)),
        }
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Whole, E> {
        Whole::from_double(number).ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Whole, E> {
        text.parse().map(Whole).map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

impl<T: Copy + Into<f64> + Serialize> Serialize for Exact<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let number: f64 = self.0.into();
        // An `f32` is written as itself, since as an `f64` it would get many more digits.
        if number.is_finite() { self.0.serialize(to) } else { to.collect_str(&number) }
    }
}

impl<'de> Deserialize<'de> for Exact<f64> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RealVisitor).map(Exact)
    }
}

impl<'de> Deserialize<'de> for Exact<f32> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RealVisitor).map(|number| Exact(number as f32))
    }
}

/// Reads a float from any number, or from the text that stands for one that is not finite.
struct RealVisitor;

impl Visitor<'_> for RealVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a number, "inf", "-inf" or "NaN""#)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        text.parse().map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}
