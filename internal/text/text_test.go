package text

import "testing"

func TestText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line("fits", 4), "fits"},
		{Line("too long", 7), "too ..."},
		{Line("a\nb\x1b[0m\u202ec", 20), "a b [0m c"},
		{Line("断断断断", 10), "断断..."},
		{Line("断断断断", 8), "断..."},
		{Line("a\xffb", 10), "a\ufffdb"},
		{Line("long", 2), ".."},
		{Line("long", 0), ""},
		{List(nil, 2), ""},
		{List([]string{"a", "b"}, 2), "a, b"},
		{List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
		{Count(0, "pod"), "0 pods"},
		{Count(1, "pod"), "1 pod"},
		{Tail("\na\r\n\n\tb \n\n", 20), "a\n\n    b"},
		{Tail("10%\r50%\r100%\r\n", 20), "100%"},
		{Tail("\x1b[1;31mError\x1b[0m\a!", 20), "Error !"},
		{Tail("Traceback\n  line 1\nKeyError: 7\n", 14), "KeyError: 7"},
		{Tail("断断断", 7), "断断"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
