import pytest

from earmark.errors import InputError
from earmark.services.captioners.config import find_config, read_config

SERVICE = '[qwen]\nurl = "https://dashscope.aliyuncs.com/compatible-mode/v1"\nmodel = "omni"\n'


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.delenv("EARMARK_CAPTIONERS", raising=False)
    monkeypatch.setenv("EARMARK_HOME", str(tmp_path))
    return tmp_path / "captioners.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_prompts_by_language_in_a_file_as_editors_save_it(path, encoding):
    text = f'{SERVICE}prompt.zh = "请用一句话描述这段声音。"\n'
    path.write_text(text, encoding, newline="\r\n")
    qwen = find_config("qwen")
    assert qwen.prompt_for("zh") == qwen.prompt_for("zh-tw") == "请用一句话描述这段声音。"
    assert "English" in qwen.prompt_for("en")
    assert "“de”" in qwen.prompt_for("de")
    assert (qwen.remote_host, qwen.wants_data_url) == ("dashscope.aliyuncs.com", True)


def test_only_a_file_that_was_named_has_to_exist(path, monkeypatch):
    assert read_config() == {}
    monkeypatch.setenv("EARMARK_CAPTIONERS", str(path))
    with pytest.raises(InputError, match="cannot be read: No such file"):
        read_config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SERVICE}key = SECRET", "line 4"),
        (
            f'{SERVICE}key = "SECRET"',
            "[qwen]: There is no setting key. There are: model,",
        ),
        (f'{SERVICE}key_env = "sk-SECRET"', "key_env must be like"),
        (f'{SERVICE}key_env = "aSECRET"', "variable (key_env) must hold"),
        (f'{SERVICE}key_env = "UNSET_KEY"', "variable UNSET_KEY must hold"),
        (f"{SERVICE}parallel = 0", "parallel must be like this: 8"),
        (f"{SERVICE}parallel = true", "parallel must be like this: 8"),
        (f'{SERVICE}parallel = "8"', "Write parallel without quotation marks"),
        (f"{SERVICE}parameters.model = 'other'", "parameters must be like"),
        (SERVICE.replace("//", "//me:SECRET@"), "url must be like"),
        (SERVICE.replace("https://", ""), "url must be like"),
        (SERVICE.replace("omni", ""), "needs a model"),
        (SERVICE.replace("[qwen]", "[qwen2.5]"), "A name with a dot needs quotes"),
        (f'{SERVICE}command = ["a"]', "either a url or a command"),
        ('[qwen]\ncommand = "python a.py"', 'command must be like this: ["/path'),
        ('["run:1"]\ncommand = ["a"]', "A name has"),
        ('[mine]\ncommand = ["a"]', "no captioner named qwen. It has: mine."),
    ],
)
def test_a_mistake_is_named_without_showing_a_key(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError) as error:
        find_config("qwen").key()
    assert message in str(error.value)
    assert "SECRET" not in str(error.value)


@pytest.mark.parametrize(
    ("host", "key", "is_kept"),
    [
        ("api.openai.com", "KEY", True),
        ("gpu.example.edu", "", False),
        ("localhost:8080", "KEY", False),
        ("192.168.1.5", "KEY", False),
        ("gpu-box", "KEY", False),
    ],
)
def test_only_answers_that_may_be_paid_for_are_kept(path, host, key, is_kept):
    key_env = f'key_env = "{key}"' if key else ""
    path.write_text(f'[qwen]\nurl = "http://{host}/v1"\nmodel = "omni"\n{key_env}')
    assert find_config("qwen").keeps_answers == is_kept
