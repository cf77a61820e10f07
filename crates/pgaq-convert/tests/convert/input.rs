//! Scripts however they were saved, and text that is no script.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::kit::{convert, refused, samples};

/// `script` with each letter outside quotes changed.
fn recased(script: &str, change: impl Fn(usize, char) -> char) -> String {
    let line = |line: &str| {
        let mut quote = None;
        let each = line.chars().enumerate().map(|(at, c)| {
            match quote {
                Some(open) if open == c => quote = None,
                None if "'\"".contains(c) => quote = Some(c),
                None => return change(at, c),
                Some(_) => {}
            }
            c
        });
        each.collect::<String>() + "\n"
    };
    script.lines().map(line).collect()
}

#[test]
fn line_ends_and_a_byte_order_mark_make_no_difference() {
    for (name, script) in samples() {
        for saved in [
            script.replace('\n', "\r\n"),
            script.replace('\n', "\r"),
            format!("\u{feff}{script}"),
            format!("{}\u{1a}", script.trim_end()),
        ] {
            assert_eq!(convert(&saved), convert(&script), "{name}");
        }
    }
}

#[test]
fn letter_case_makes_no_difference() {
    let folded = |script: &str| format!("{:?}", convert(script)).to_lowercase();
    let changes: [fn(usize, char) -> char; 3] = [
        |_, c| c.to_ascii_uppercase(),
        |_, c| c.to_ascii_lowercase(),
        |at, c| [c.to_ascii_uppercase(), c.to_ascii_lowercase()][at % 2],
    ];
    for (name, script) in samples() {
        for change in changes {
            // The tags of dollar quotes are the one place where PostgreSQL minds case.
            let script = script.replace("$body$", "$$");
            assert_eq!(folded(&recased(&script, change)), folded(&script), "{name}");
        }
    }
}

#[test]
fn deep_nesting_is_refused() {
    for (open, close) in [("(", ")"), ("case when a then ", " end"), ("(select ", ")")] {
        let deep = format!("select {}1{};", open.repeat(5000), close.repeat(5000));
        refused(&deep, 1, "nested more than 64 deep");
    }
    for (open, close) in [
        ("begin ", "end; "),
        ("if a then ", "end if; "),
        ("loop ", "end loop; "),
    ] {
        let deep = format!(
            "begin {}null; {}end;",
            open.repeat(5000),
            close.repeat(5000)
        );
        refused(&deep, 1, "nested more than 64 deep");
    }
}

#[test]
fn the_deepest_nesting_that_is_allowed_converts() {
    let value = format!("{}1{}", "nvl(".repeat(62), ", 1)".repeat(62));
    let open = "begin insert into t values (1); ".repeat(63);
    let close = "exception when others then commit; end; ".repeat(63);
    let conversion = convert(&format!("declare n number; {open} n := {value}; {close}"));
    assert!(conversion.is_complete(), "{:?}", conversion.diagnostics);
}

#[test]
fn a_rewrite_that_repeats_its_argument_does_not_grow_without_end() {
    let value = format!("{}n{}", "decode(".repeat(60), ", n, 1, n, 2)".repeat(60));
    refused(
        &format!("declare n number; begin n := {value}; end;"),
        1,
        "too large",
    );
}

#[test]
fn long_runs_of_one_thing_end() {
    for piece in [
        "new ", "- ", "a.", "a || ", "#", "$", "1a", "/*", "'", "<<a>>", "end ", ";",
    ] {
        let run = piece.repeat(20_000);
        holds(&run);
        holds(&format!("declare n number; begin n := {run} a; end;"));
    }
}

/// Whatever the text, the converter returns, and each finding is on a line of it.
fn holds(text: &str) {
    let conversion = convert(text);
    let lines = text.matches(['\n', '\r']).count() + 1;
    for found in &conversion.diagnostics {
        assert!((1..=lines).contains(&found.line), "{found}");
        assert!(found.remedy.is_some() || !found.to_string().contains(": error: "));
    }
}

/// The paragraphs of the samples, in words and signs.
static PARAGRAPHS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let words = |text: &str| {
        let mut words: Vec<String> = Vec::new();
        let in_word = |c: char| c.is_alphanumeric() || "_$".contains(c);
        for c in text.chars() {
            match words.last_mut() {
                Some(word) if c == ' ' || in_word(c) && word.ends_with(in_word) => word.push(c),
                _ => words.push(c.into()),
            }
        }
        words
    };
    let paragraphs = |(_, script): &(String, String)| -> Vec<_> {
        script.split_inclusive("\n/\n").map(words).collect()
    };
    samples().iter().flat_map(paragraphs).collect()
});

#[test]
fn a_block_that_is_cut_off_is_refused() {
    let block = "declare n number; begin if n > 1 then n := case n when 2 then 1 end; end if; \
                 loop dbms_output.put_line('a'); end loop; exception when others then null; end";
    for end in "declare".len()..block.len() {
        assert!(!convert(&block[..end]).is_complete(), "{}", &block[..end]);
    }
}

proptest! {
    // PROPTEST_CASES asks for more.
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(25228),
        failure_persistence: None,
        cases: ProptestConfig::default().cases.max(1000),
        ..ProptestConfig::default()
    })]

    #[test]
    fn cut_off_scripts_do_no_harm(words in select(&PARAGRAPHS[..]), from: Index, to: Index) {
        let text: Vec<char> = words.concat().chars().collect();
        holds(&String::from_iter(&text[..to.index(text.len())]));
        holds(&String::from_iter(&text[from.index(text.len())..]));
    }

    #[test]
    fn garbled_scripts_do_no_harm(
        mut words in select(&PARAGRAPHS[..]),
        edits in prop::collection::vec(any::<(Index, Index, u8)>(), 1..5),
    ) {
        for (at, other, kind) in edits {
            let (at, other) = (at.index(words.len()), other.index(words.len()));
            match kind % 4 {
                0 => words.swap(at, other),
                1 => words.insert(at, words[other].clone()),
                2 => words[at].clear(),
                _ => words[at..].iter_mut().take(other % 6).for_each(String::clear),
            }
        }
        holds(&words.concat());
    }

    #[test]
    fn foreign_text_does_no_harm(
        start in select(&["", "exec ", "begin ", "select ", "create type ", "procedure ", "drop "][..]),
        text in r#"(\PC|[ -~]|[ \n\r\x00;/'"$():=,.%-]| (end|as|is|from|into|q'|case) ){0,60}"#,
    ) {
        holds(&format!("{start}{text}"));
    }
}

#[test]
fn records_whose_defaults_double_at_each_level_are_refused() {
    let level = |n: usize| format!("type r{} is record (a r{n}, b r{n});", n + 1);
    let types = String::from_iter((0..22).map(level));
    refused(
        &format!("declare type r0 is record (a number := 1); {types} v r22; begin null; end;"),
        1,
        "too large",
    );
}
