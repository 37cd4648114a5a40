import unittest

from desk import Post


class PostTest(unittest.TestCase):
    def test_a_draft_can_be_published(self) -> None:
        post = Post("Old", published=False)
        post.update({"title": "New", "published": "on"})
        self.assertEqual(post, Post("New", published=True))
