import re

from tests.catalogues import translated_entries, untranslated, used_entries

PLACEHOLDER = re.compile(r"%\(\w+\)[.\d]*[sdf]|\{\w+\}")


def test_every_string_has_a_chinese_translation():
    assert [entry.msgid for entry in untranslated()] == []


def test_no_translation_is_left_over():
    used = used_entries()
    assert [e.msgid for e in translated_entries() if (e.msgctxt, e.msgid) not in used] == []


def test_no_string_is_translated_twice():
    keys = [(entry.msgctxt or "", entry.msgid) for entry in translated_entries()]
    assert sorted(keys) == sorted(set(keys))


def test_translations_keep_their_placeholders():
    for entry in translated_entries():
        source = entry.msgid_plural or entry.msgid
        translation = entry.msgstr or entry.msgstr_plural[0]
        assert set(PLACEHOLDER.findall(translation)) == set(PLACEHOLDER.findall(source)), source
