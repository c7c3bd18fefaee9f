import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from host_twin.binding import SETTINGS
from host_twin.cli.options import detector_options
from host_twin.replaying.settings_file import SettingsFile, read_settings

DOCS = Path(__file__).parents[2] / "docs"


def configured(*arguments):
    command = click.command()(detector_options(lambda config: config))
    return CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False).return_value


@pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)
def test_every_setting_has_an_option_and_a_key(setting, tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text(SettingsFile({setting.name: setting.minimum}).to_toml())
    assert configured("--settings", str(path)).settings[setting.name] == setting.minimum
    option = f"--{setting.name.replace('_', '-')}={setting.maximum}"
    assert configured("--settings", str(path), option).settings[setting.name] == setting.maximum


def test_the_manual_lists_the_settings_as_the_c_does():
    rows = re.findall(r"^\| `\w+` \|.*", (DOCS / "settings.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert rows == [
        f"| `{s.name}` | {s.unit} | {s.minimum:g} to {s.maximum:g} | {s.default:g} | {s.meaning} |"
        for s in SETTINGS.values()
    ]


def test_a_file_as_people_type_it_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_bytes(b'\xef\xbb\xbfPreset = "V3"\r\n\r\n[Detector]\r\nLoud-Margin-dB = "9" # louder\r\n')
    assert read_settings(path) == SettingsFile({"loud_margin_db": 9}, "v3")


def test_a_model_is_found_beside_its_settings_and_v3_overrides_it(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text('model = "mine.sdm"')
    assert read_settings(path).model == str(tmp_path / "mine.sdm")
    assert configured("--settings", str(path), "--model", "none").model is None
    assert configured("--settings", str(path), "--preset", "v3").preset == "v3"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treshold = 0.5", "did you mean threshold"),
        ("threshold = 2", "must be from 0.001 to 1"),
        ("threshold = nan", "must be from"),
        ("threshold = true", "plain number"),
        ("threshold = 0,5", "line 1"),
        ("threshold = 0.5\n[more]\nThreshold = 0.6", "set twice"),
        ('preset = "v4"', "preset"),
        ("version = 2", "version 2"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(run_replay, text, cause):
    Path("mine.toml").write_text(text)
    message = run_replay("street.wav", "--settings", "mine.toml", status=2).stderr
    assert "mine.toml: " in message
    assert cause in message


def test_settings_change_the_result(run_replay):
    assert "2 sirens" in run_replay("street.wav", "--refractory-s", "5").stdout
