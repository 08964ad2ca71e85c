import pytest
import torch

from w2v_gensim import CBOWSoftmax, SkipgramSoftmax

V, D = 23, 7


def test_the_modules_take_the_documented_shapes():
    torch.manual_seed(0)
    cbow, skip_gram = CBOWSoftmax(V, D), SkipgramSoftmax(V, D)
    context, center = torch.randint(V, (6, 4)), torch.randint(V, (6,))
    expected = -cbow.syn1(cbow.syn0(context).mean(1)).log_softmax(1)[range(6), center].mean()
    torch.testing.assert_close(cbow(context, center[:, None]), expected)
    padded = torch.cat([context, torch.full((6, 2), -1)], 1)
    torch.testing.assert_close(cbow(padded, center, padded >= 0), expected)
    assert skip_gram(center[:, None], context[:, :1]) == skip_gram(center, context[:, 0])
    with pytest.raises(ValueError, match=r"\[B\] or \[B, 1\]"):
        skip_gram(center, context)
