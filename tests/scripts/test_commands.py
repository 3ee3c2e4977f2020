import csv
import io

import pytest

from tests.conftest import NOWHERE
from tests.processes import Installation


@pytest.fixture
def here(tmp_path):
    return Installation(tmp_path)


def test_help_and_version(here):
    assert all(name in here.call("--help") for name in ("run", "chat", "import", "train", "doctor"))
    assert here.call("--version").startswith("foodhunter 0.")


def test_the_sample_chat_reads_piped_lines_and_leaves_real_data_alone(here):
    lines = "where can I get good chicken rice?\n\nCluck Tower: soggy gizzards\n4\n/summary\n"
    said = here.call("chat", "--sample", stdin=lines, database_url="postgresql://127.0.0.1:9/none")
    assert all(
        part in said
        for part in ("1. Pandan Feather", "🔴 soggy-gizzards", "★★★★☆ your rating", ".png")
    )
    assert not (here.folder / "data").exists()


def test_an_operator_s_first_day(here):
    (here.folder / "places.csv").write_text("Name;Canteen;Diet\nTaco Van;Yard;halal\n")
    (here.folder / "form.csv").write_text(
        "Stall,Comment,Stars,Date\nTaco Van,=crisp tortillas,4,03/04/2026\n"
    )
    here.call("import", "--places", "places.csv")
    mapped = "import", "form.csv", "--column", "place=Stall", "--column", "text=Comment"
    assert "line 2" in here.refusal(*mapped)
    assert "1 imported" in here.call(*mapped, "--day-first")
    here.call("chat", stdin="/review Taco Truck: soft tortillas\n1\n1\n")
    assert "Taco Truck, Yard (unconfirmed)" in here.call("places", "list", "--unconfirmed")
    here.call("places", "merge", "Taco Truck", "Taco Van")
    here.call("moderate", "hide", 2)
    assert "soft tortillas" in here.call("moderate", "queue", "--hidden")

    [row] = csv.DictReader(io.StringIO(here.call("export")))
    assert (row["text"], row["date"][:10], row["canteen"]) == (
        "'=crisp tortillas",
        "2026-04-03",
        "Yard",
    )
    [found] = here.rows("search", "--json", "tortillas")
    assert (found["places"][0]["name"], [r["id"] for r in found["reviews"]]) == ("Taco Van", ["1"])
    assert here.rows("summary", "Yard", "all", "--json")[0]["rating"] == 4
    here.call("reindex")
    here.call("backup", "saved.zip")
    assert "2 reviews" in here.call("restore", "saved.zip", data_dir=here.folder / "elsewhere")
    (here.folder / "data" / "foodhunter.db").write_bytes(b"damaged" * 1000)
    assert "2 reviews" in here.call("restore", "saved.zip", "--replace")


def test_analyze_answers_each_row_in_order(here):
    (here.folder / "in.jsonl").write_text(
        '{"text": "  Awful soup"}\n{"text": ""}\n{"text": "where is good for soup?"}\n'
    )
    first, _, third = here.rows("analyze", "--json", "--file", "in.jsonl")
    assert (first["tags"][0]["target_span"], third["intent"]) == ([8, 12], "question")


def test_analyze_explains_its_stars(here):
    opening = "We came on a Tuesday and sat by the window. " * 120
    texts = "We came on Monday and the soup was disgusting", opening + "Superb!"
    short, long = (
        here.rows("analyze", "--json", "--explain", t)[0]["explanation"][0] for t in texts
    )
    assert (short["words"], short["span"], short["effect"] < -1) == ("disgusting", [35, 45], True)
    assert ("Superb" in long["words"], long["effect"] > 0) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "settings", "hint"),
    [
        (["run"], {"token": ""}, "BotFather"),
        (["run"], {"token": "hello world"}, "not a token"),
        (["export"], {"timezone": "Mars/Olympus"}, "FOODHUNTER_TIMEZONE"),
        (["export"], {"owners": "@me"}, "FOODHUNTER_OWNERS"),
        (
            ["export"],
            {"database_url": "postgresql://me:hunter2@127.0.0.1:9/db"},
            "Cannot use the database",
        ),
        (["export", "no/such/folder.csv"], {}, "No such file"),
        (["import", "missing.csv"], {}, "missing.csv"),
        (["analyze"], {}, "--file"),
        (["summary", "Nowhere"], {}, "Nowhere"),
        (["restore", "bot.log"], {}, "bot.log"),
    ],
)
def test_a_mistake_gets_one_clear_line(here, arguments, settings, hint):
    said = here.refusal(*arguments, **settings)
    assert (hint in said, said.count("\n"), "hunter2" in said) == (True, 1, False)


def test_a_failed_download_says_what_to_do(here):
    offline = {"HF_HOME": str(here.folder / "hub"), "HF_HUB_OFFLINE": "1", "HF_ENDPOINT": NOWHERE}
    assert "Could not download" in here.refusal("chat", "--sample", env=offline)


def test_doctor_names_what_is_broken(here):
    done = here.attempt("doctor", token="", solr_url=f"{NOWHERE}/solr/reviews")
    failed = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAIL")]
    assert (done.returncode, failed) == (1, ["token:", "indexes:"])


def test_serving_imports_no_training_library(here):
    done = here.attempt(
        "chat", "--sample", stdin="/ask laksa\n", env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers", "gensim", "spacy", "Stemmer"}
    assert not imported & {"nlp.training", "nlp.cleaning", "nlp.explaining", "nlp.rule_tagger"}
