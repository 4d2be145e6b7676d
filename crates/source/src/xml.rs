//! A small XML tree with line numbers.
//!
//! Names lose their prefixes, which real exports do not always declare. Attributes keep their line breaks, which
//! end the comments of embedded code. No entity is ever declared or fetched.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};
use thin_vec::ThinVec;

const DEEPEST: usize = 500;

#[derive(Debug)]
pub struct Element<'a> {
    pub name: &'a str,
    pub line: u32,
    pub children: ThinVec<Element<'a>>,
    pub text: Cow<'a, str>,
    attributes: ThinVec<(&'a str, Cow<'a, str>)>,
}

impl<'a> Element<'a> {
    /// An element without a name or content.
    pub fn empty(line: u32) -> Element<'a> {
        Element { name: "", line, children: ThinVec::new(), text: Cow::Borrowed(""), attributes: ThinVec::new() }
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, value)| (*name, &**value))
    }

    /// By its name as written, with any prefix.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| *found == name).map(|(_, value)| &**value)
    }

    /// Empty when the attribute is absent.
    pub fn get(&self, name: &str) -> &str {
        self.attribute(name).unwrap_or_default()
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name) == "true"
    }

    pub fn all<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s Element<'a>> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &str) -> Option<&Element<'a>> {
        self.all(name).next()
    }

    /// Empty when the child is absent.
    pub fn child_text(&self, name: &str) -> &str {
        self.child(name).map_or("", |child| &child.text)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("not well-formed XML: {cause}")]
pub struct Error {
    pub line: u32,
    cause: String,
}

/// By the byte-order mark, else the XML declaration, else as UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(120)]);
    let declared = match Reader::from_str(&head).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoding().and_then(Result::ok).map(Cow::into_owned),
        _ => None,
    };
    let encoding = declared.and_then(|label| Encoding::for_label(label.as_bytes()));
    encoding.map_or(UTF_8, Encoding::output_encoding).decode(bytes).0
}

/// The local name of the root element, given the start of a document.
pub fn root_name(head: &str) -> Option<String> {
    let mut rest = head.trim_start();
    while let Some(end) = [("<?", "?>"), ("<!--", "-->"), ("<!", ">")].iter().find(|(start, _)| rest.starts_with(start))
    {
        rest = rest.split_once(end.1)?.1.trim_start();
    }
    let name = rest.strip_prefix('<')?.split(|letter: char| letter.is_whitespace() || "/>".contains(letter)).next()?;
    name.rsplit(':').next().map(str::to_owned)
}

pub fn parse(text: &str) -> Result<Element<'_>, Error> {
    let mut reader = Reader::from_str(text);
    // Each open element, with where its children start among the finished ones. They then take no spare memory.
    let (mut open, mut finished): (Vec<(Element<'_>, usize)>, Vec<Element<'_>>) = Default::default();
    let (mut line, mut counted) = (1, 0);
    loop {
        let start = reader.buffer_position() as usize;
        line += text.as_bytes()[counted..start].iter().map(|byte| u32::from(*byte == b'\n')).sum::<u32>();
        counted = start;
        let error = |cause: &dyn std::fmt::Display| Error { line, cause: cause.to_string() };
        let event = reader.read_event().map_err(|cause| error(&cause))?;
        let source = &text[start..reader.buffer_position() as usize];
        let whole = match event {
            Event::Start(_) if open.len() == DEEPEST => return Err(error(&"elements are nested too deeply")),
            Event::Start(tag) => {
                open.push((element(&tag, source, line).map_err(|cause| error(&cause))?, finished.len()));
                continue;
            }
            Event::Empty(tag) => element(&tag, source, line).map_err(|cause| error(&cause))?,
            Event::End(_) => {
                let (element, first) = open.pop().ok_or_else(|| error(&"an end tag has no start"))?;
                Element { children: finished.drain(first..).collect(), ..element }
            }
            Event::Eof => {
                let unclosed = open.last().map(|(element, _)| format!("the file ends inside <{}>", element.name));
                return Err(error(&unclosed.as_deref().unwrap_or("the file holds no element")));
            }
            Event::Text(_) | Event::GeneralRef(_) | Event::CData(_) => {
                if let Some((parent, _)) = open.last_mut().filter(|(_, first)| *first == finished.len()) {
                    let content = match event {
                        Event::CData(data) => data.xml10_content(),
                        Event::Text(content) => content.xml10_content(),
                        _ => unescape(source).map_err(|cause| error(&cause))?,
                    };
                    parent.text += content;
                }
                continue;
            }
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => continue,
        };
        if open.is_empty() {
            return Ok(whole);
        }
        finished.push(whole);
    }
}

/// `source` is the whole tag as written. Unlike the event, it lives as long as the document.
fn element<'a>(tag: &BytesStart<'_>, source: &'a str, line: u32) -> Result<Element<'a>, quick_xml::Error> {
    let content = &source[1..=tag.len()];
    let name = &content[..tag.name().0.len()];
    let mut attributes = ThinVec::new();
    for attribute in Attributes::new(content, name.len()).with_checks(false) {
        let attribute = attribute?;
        let value = match attribute.value {
            Cow::Borrowed(raw) => unescape(raw)?,
            Cow::Owned(raw) => Cow::Owned(unescape(&raw)?.into_owned()),
        };
        attributes.push((attribute.key.0, value));
    }
    let name = &name[name.bytes().rposition(|byte| byte == b':').map_or(0, |colon| colon + 1)..];
    Ok(Element { name, attributes, ..Element::empty(line) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_lines_and_line_breaks_and_drops_prefixes() {
        let root = parse("<t:a xmlns='x'>\n<b code='x // y\nz &amp;&#xA;'/>\n<u:c>1 &lt; <![CDATA[<2>]]></u:c></t:a>")
            .unwrap();
        assert_eq!(root.name, "a");
        assert_eq!((root.children[0].line, root.children[0].get("code")), (2, "x // y\nz &\n"));
        assert_eq!((root.children[1].line, root.child_text("c")), (4, "1 < <2>"));
    }

    #[test]
    fn a_truncated_file_names_its_line() {
        let error = parse("<a>\n<b>\n").unwrap_err();
        assert_eq!((error.line, error.to_string()), (3, "not well-formed XML: the file ends inside <b>".into()));
    }

    #[test]
    fn declared_entities_are_not_expanded() {
        assert!(parse("<!DOCTYPE a [<!ENTITY big 'x'>]><a>&big;</a>").is_err());
    }

    #[test]
    fn follows_the_mark_then_the_declaration() {
        assert!(decode(b"<?xml version='1.0' encoding='ISO-8859-1'?><a>\xe9</a>").ends_with("<a>\u{e9}</a>"));
        assert_eq!(decode(b"\xff\xfe<\0a\0/\0>\0"), "<a/>");
    }
}
