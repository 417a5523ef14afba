from random import Random

from ingest.errors import InputError
from tests.ingest.files.random_files import invent, save
from tests.ingest.files.saving import prices_of, read, suggestions


def test_every_import_is_right_or_refused_and_nine_in_ten_need_only_the_city(tmp_path, long):
    count, refused = 3000 if long else 100, 0
    for seed in range(count):
        random = Random(seed)
        written = invent(random)
        path = save(random, written.rows, tmp_path)
        try:
            found = prices_of(read(path, city=written.city))
        except InputError as error:
            refused += 1
            _check_first_suggestion(path, error, written.truth)
        else:
            assert found == written.truth, (seed, written.rows[:4])
    assert refused <= count / 10


def _check_first_suggestion(path, question, truth):
    """Following it leads on, to another question or to true prices."""
    for hints in suggestions(question)[:1]:
        try:
            found = prices_of(read(path, **hints))
        except InputError as error:
            again = str(error).splitlines()[0]
        else:
            again = None
            assert found.items() <= truth.items(), question
        assert again != str(question).splitlines()[0]
