//! A page that is put together in memory. It has the records that a file would get.

use super::{Record, head};

#[derive(Debug)]
pub struct PageText {
    html: String,
    /// Where the records start, on this page as on every other.
    head_bytes: usize,
}

impl PageText {
    pub fn new(lesson: Option<&str>) -> Self {
        let mut html = head();
        let head_bytes = html.len();
        html.extend(lesson.map(|text| Record::Lesson { text, opens_on: None }.to_html()));
        Self { html, head_bytes }
    }

    /// `page` is one that a launch gave back.
    pub fn add_launches_of(&mut self, page: &str) {
        self.html += &page[self.head_bytes..];
    }

    /// Says why a launch could not be made.
    pub fn add_refusal(&mut self, text: &str) {
        self.html += &Record::refusal(text).to_html();
    }
}

impl From<PageText> for String {
    fn from(page: PageText) -> Self {
        page.html
    }
}
