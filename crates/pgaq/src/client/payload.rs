use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Error, ErrorKind, Result};

/// A payload as the queue stores it. `Queue<Payload>` works on a queue of any type.
#[derive(Clone, Debug)]
pub enum Payload {
    /// From a queue of `jsonb`, or of a composite type, whose fields are the object's.
    Json(Box<RawValue>),
    /// From a queue of `bytea`.
    Bytes(Vec<u8>),
}

impl Payload {
    /// The bytes, or the text of the JSON.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Json(json) => json.get().as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// The payload of a queue of `bytea`. A plain `Vec<u8>` would be a JSON array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

/// What can be enqueued: any serde type as JSON, [`Bytes`] and [`Payload`].
pub trait Encode {
    /// The value as the queue stores it.
    fn encode(&self) -> Result<Payload>;
}

/// What can be dequeued: any serde type from JSON, [`Bytes`] and [`Payload`].
pub trait Decode: Sized {
    /// The value that a stored payload stands for.
    fn decode(payload: &Payload) -> Result<Self>;
}

impl<T: Serialize + ?Sized> Encode for T {
    fn encode(&self) -> Result<Payload> {
        Ok(Payload::Json(serde_json::value::to_raw_value(self)?))
    }
}

impl<T: DeserializeOwned> Decode for T {
    fn decode(payload: &Payload) -> Result<Self> {
        let Payload::Json(json) = payload else {
            return Err(Error::new(ErrorKind::Payload, "it is bytes, not JSON")
                .with_hint("Read this queue as Queue<pgaq::Bytes>."));
        };
        // Keeping track of the path is slow, so only a failure pays for it.
        serde_json::from_str(json.get()).or_else(|_| {
            let mut reader = serde_json::Deserializer::from_str(json.get());
            serde_path_to_error::deserialize(&mut reader).map_err(|error| {
                Error::new(ErrorKind::Payload, error.to_string()).with_source(error.into_inner())
            })
        })
    }
}

impl Encode for Bytes {
    fn encode(&self) -> Result<Payload> {
        Ok(Payload::Bytes(self.0.clone()))
    }
}

impl Decode for Bytes {
    fn decode(payload: &Payload) -> Result<Self> {
        match payload {
            Payload::Bytes(bytes) => Ok(Self(bytes.clone())),
            Payload::Json(_) => Err(Error::new(ErrorKind::Payload, "it is JSON, not bytes")
                .with_hint("Read this queue with a type that implements serde::Deserialize.")),
        }
    }
}

impl Encode for Payload {
    fn encode(&self) -> Result<Payload> {
        Ok(self.clone())
    }
}

impl Decode for Payload {
    fn decode(payload: &Payload) -> Result<Self> {
        Ok(payload.clone())
    }
}
