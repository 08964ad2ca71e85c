import numpy as np
from vectors.vectors_helpers import make_vectors

from w2v_gensim.vectors.projector import save_for_projector


def test_every_key_gets_one_visible_label(tmp_path):
    kv = make_vectors(["fig", "\ufeff", "\xa0", "", "a\tb", "a\nb", "sour plum", 7])
    save_for_projector(kv, tmp_path / "v.tsv")
    labels = (tmp_path / "v_metadata.tsv").read_text("utf8").splitlines()
    assert labels == ["fig", r"'\ufeff'", r"'\xa0'", "''", r"'a\tb'", r"'a\nb'", "sour plum", "7"]
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "v.tsv", np.float32), kv.vectors)
