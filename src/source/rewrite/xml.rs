//! XML as a tree whose untouched parts are written back as they were read.

use std::borrow::Cow;

use quick_xml::XmlVersion;
use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};

/// Sheets nest about ten deep. Writing and dropping a tree recurse.
const MOST_DEPTH: usize = 100;

#[derive(Clone)]
pub enum Node<'a> {
    Element(Element<'a>),
    /// Text, a comment or a declaration, still escaped.
    Raw(Cow<'a, str>),
}

#[derive(Clone)]
pub struct Element<'a> {
    tag: BytesStart<'a>,
    pub children: Vec<Node<'a>>,
}

impl<'a> Element<'a> {
    /// A nameless element that holds the whole document, unless that is malformed.
    pub fn parse(xml: &'a str) -> Option<Self> {
        let xml = xml.trim_start_matches('\u{feff}');
        let mut reader = quick_xml::Reader::from_str(xml);
        let mut open = vec![Self { tag: BytesStart::new(""), children: Vec::new() }];
        while open.len() < MOST_DEPTH {
            let start = reader.buffer_position() as usize;
            let node = match reader.read_event().ok()? {
                Event::Start(tag) => {
                    open.push(Self { tag, children: Vec::new() });
                    continue;
                }
                Event::Empty(tag) => Node::Element(Self { tag, children: Vec::new() }),
                Event::End(_) => Node::Element(open.pop()?),
                Event::Eof => return open.pop().filter(|_| open.is_empty()),
                _ => Node::Raw(xml.get(start..reader.buffer_position() as usize)?.into()),
            };
            open.last_mut()?.children.push(node);
        }
        None
    }

    /// An empty element with the same namespace prefix.
    pub fn sibling(&self, name: &str) -> Self {
        let name = self.tag.name().0.split_once(':').map_or(name.into(), |(prefix, _)| format!("{prefix}:{name}"));
        Self { tag: BytesStart::new(name), children: Vec::new() }
    }

    pub fn with_text(self, text: &str) -> Self {
        Self { children: vec![Node::Raw(escape(text).into_owned().into())], ..self }
    }

    pub fn is(&self, name: &str) -> bool {
        local(self.tag.name().0) == name
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let found = self.tag.attributes().flatten().find(|attribute| local(attribute.key.0) == name)?;
        found.normalized_value(XmlVersion::Implicit1_0).ok().map(Cow::into_owned)
    }

    /// Sets an attribute or, with no value, removes it.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        let mut tag = BytesStart::new(self.tag.name().0.to_string());
        tag.extend_attributes(value.map(|value| (name, value)));
        tag.extend_attributes(self.tag.attributes().flatten().filter(|attribute| attribute.key.0 != name));
        self.tag = tag;
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|node| if let Node::Element(element) = node { Some(element) } else { None })
    }

    pub fn elements_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.children.iter_mut().filter_map(|node| if let Node::Element(element) = node { Some(element) } else { None })
    }

    pub fn take_elements(&mut self) -> impl Iterator<Item = Self> + use<'a> {
        let children = std::mem::take(&mut self.children).into_iter();
        children.filter_map(|node| if let Node::Element(element) = node { Some(element) } else { None })
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.elements().find(|element| element.is(name))
    }

    pub fn remove_where(&mut self, test: impl Fn(&Self) -> bool) {
        self.children.retain(|node| !matches!(node, Node::Element(element) if test(element)));
    }

    /// What it holds, as XML.
    pub fn content(&self) -> String {
        let mut xml = String::new();
        self.write_content(&mut xml);
        xml
    }

    fn write_content(&self, xml: &mut String) {
        for node in &self.children {
            match node {
                Node::Raw(text) => xml.push_str(text),
                Node::Element(element) => {
                    let name = element.tag.name().0;
                    xml.extend(["<", name, element.tag.attributes_raw()]);
                    if element.children.is_empty() {
                        xml.push_str("/>");
                    } else {
                        xml.push('>');
                        element.write_content(xml);
                        xml.extend(["</", name, ">"]);
                    }
                }
            }
        }
    }
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
