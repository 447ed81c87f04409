from sketchpath.exports.journal import NAME, read_journal
from sketchpath.exports.trajectories import RunHistory, write_run
from tests.support.rig import open_ground, play


def test_a_folder_keeps_the_working_documents_of_the_behaviour_service(tmp_path):
    agents = [{"id": 1, "at": [1, 3], "kind": "scout"}]
    script = [{"t": 0, "order": {"agents": "all", "goal": [9, 3]}}]
    kinds = {"scout": {"navigation": "astar"}}
    history = play(open_ground(12, 8), agents, script, kinds=kinds).history
    write_run(history, tmp_path)
    journal = read_journal(tmp_path / NAME)
    assert RunHistory(journal.start, journal.entries).documents == history.documents != {}
