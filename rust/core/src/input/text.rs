//! Splits free text into words. A saved model depends on the result, so it must not change.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// Scripts that put no spaces between words, and emoji, make a word of each character.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}'
        | '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

/// Letters, digits, the underscore, and the accents and vowel signs that go within words.
fn is_in_word(c: char) -> bool {
    use GeneralCategoryGroup::{Letter, Number};
    if c.is_ascii() {
        return c.is_ascii_alphanumeric() || c == '_';
    }
    matches!(c.general_category_group(), Letter | Number)
        || matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}'
            | '\u{900}'..='\u{963}' | '\u{966}'..='\u{dff}')
}

/// Visits each word, in one spelling for all that differ in letter case or Unicode form.
pub fn for_each_word<E>(text: &str, visit: impl FnMut(&str) -> Result<(), E>) -> Result<(), E> {
    if text.is_ascii() {
        return split(text.chars().map(|c| c.to_ascii_lowercase()), visit);
    }
    split(text.nfkc().default_case_fold().nfc().filter(|&c| c != '\u{feff}'), visit)
}

fn split<E>(
    folded: impl Iterator<Item = char>,
    mut visit: impl FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    let mut word = String::new();
    for c in folded.chain([' ']) {
        let alone = stands_alone(c);
        if !alone && is_in_word(c) {
            word.push(c);
            continue;
        }
        if !word.is_empty() {
            visit(&word)?;
            word.clear();
        }
        if alone {
            visit(c.encode_utf8(&mut [0; 4]))?;
        }
    }
    Ok(())
}
