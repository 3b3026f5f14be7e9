import gc
import weakref

from streamlit.testing.v1 import AppTest

from dashboard.intake.reading import File
from dashboard.intake.source import DataSource
from tests.shared import ROOT

ROWS = b"truth,score\n1,0.9\n1,0.6\n0,0.7\n0,0.2\n"


def test_replacing_a_file_lets_go_of_the_old_one():
    app = AppTest.from_file(str(ROOT / "dashboard/app.py"), default_timeout=60).run()
    session = app.session_state["session"]
    session.open(DataSource((File("first.csv", ROWS),)))
    app.run()
    assert (session.loaded.table.name, list(app.exception)) == ("first.csv", [])
    old = [weakref.ref(each) for each in (session.loaded, session.loaded.table, session.source)]
    session.open(DataSource((File("second.csv", ROWS),)))
    app.run()
    gc.collect()
    assert [each() for each in old] == [None] * 3
