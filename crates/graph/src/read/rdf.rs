//! The RDF formats, by oxigraph's parsers. No document loader is set, so nothing is ever fetched.

use super::{Input, syntax_error, unreadable};
use grounded_models::{ErrorKind, Result};
use oxrdf::Quad;
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};
use std::io::{self, Read};

/// The JSON-LD parser recurses.
const MAX_JSON_DEPTH: usize = 200;

pub fn read(mut input: Input<impl Read>, format: RdfFormat, base: &str, emit: &mut dyn FnMut(Quad)) -> Result<()> {
    let parser = (RdfParser::from_format(format).with_base_iri(base))
        .map_err(|cause| ErrorKind::InvalidInput.error(format!("invalid base IRI \"{base:.200}\": {cause}")))?;
    let is_json = matches!(format, RdfFormat::JsonLd { .. });
    let reached = (is_json || format == RdfFormat::RdfXml).then(|| input.by_lines());
    let input: Box<dyn Read> = match is_json {
        true => Box::new(ShallowJson { input, depth: 0, in_string: false, escaped: false }),
        false => Box::new(input),
    };
    for quad in parser.for_reader(input) {
        emit(quad.map_err(|error| {
            let reached = reached.as_ref().map_or(1, |line| line.get());
            match error {
                RdfParseError::Io(cause) if cause.kind() == io::ErrorKind::QuotaExceeded => {
                    ErrorKind::TooLarge.error(format!("line {reached}: JSON is nested more than {MAX_JSON_DEPTH} deep"))
                }
                RdfParseError::Io(cause) if cause.raw_os_error().is_some() => unreadable(cause),
                RdfParseError::Io(cause) => syntax_error(reached, cause),
                RdfParseError::Syntax(cause) => {
                    let (line, cause) = (cause.location().map_or(reached, |at| at.start.line + 1), cause.to_string());
                    if cause.contains("LoadDocumentCallback") {
                        let hint = "Put the context itself into \"@context\".";
                        return ErrorKind::Unsupported
                            .error("a remote JSON-LD context is never fetched")
                            .with_hint(hint);
                    }
                    let cause = cause
                        .strip_prefix("Parser error ")
                        .and_then(|rest| rest.split_once(": "))
                        .map_or(&*cause, |(_, what)| what);
                    syntax_error(line, format!("invalid {format}: {cause}"))
                }
            }
        })?);
    }
    Ok(())
}

struct ShallowJson<R> {
    input: R,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl<R: Read> Read for ShallowJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        for byte in &buffer[..length] {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'[' | b'{' if !self.in_string => self.depth += 1,
                b']' | b'}' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if self.depth > MAX_JSON_DEPTH {
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
        }
        Ok(length)
    }
}
