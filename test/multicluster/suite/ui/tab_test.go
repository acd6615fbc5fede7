package ui_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/browser"
)

// tab is one user's dashboard. The spec fails if anything reaches its console.
type tab struct {
	*rod.Page
	root string
	quit func()
	// ended is true once the spec itself has stopped the dashboard.
	ended atomic.Bool

	mu         sync.Mutex
	complaints []string
}

// as opens the dashboard for the holder of a role in the spec's namespace.
func as(ctx context.Context, role string, flags ...string) *tab {
	GinkgoHelper()
	user := s.Member(ctx, role)
	Eventually(func() (string, error) {
		return hub.Kubectl(ctx, "auth", "can-i", "list", "trainjobs", "-n", s.Name, "--as", user)
	}).Should(HavePrefix("yes"))
	return open(append(flags, "--as", user, "-n", s.Name)...)
}

// open is for the administrator, unless the flags say otherwise.
func open(flags ...string) *tab {
	GinkgoHelper()
	root, quit, err := browser.Dashboard(hub, flags...)
	Expect(err).NotTo(HaveOccurred())
	// A window of its own, as a tab behind another gets no updates.
	page, err := chromium.Page(proto.TargetCreateTarget{NewWindow: true})
	Expect(err).NotTo(HaveOccurred())
	t := &tab{Page: page, root: root, quit: sync.OnceFunc(quit)}
	go page.EachEvent(
		func(e *proto.RuntimeConsoleAPICalled) { t.complain(e.Args[0].Value.String()) },
		func(e *proto.RuntimeExceptionThrown) { t.complain(e.ExceptionDetails.Exception.Description) },
		func(e *proto.LogEntryAdded) { t.complain(e.Entry.Text + " " + e.Entry.URL) },
	)()
	t.resize(1280, 800)
	DeferCleanup(func() {
		defer t.quit()
		Expect(page.Close()).To(Succeed())
		t.mu.Lock()
		defer t.mu.Unlock()
		Expect(t.complaints).To(BeEmpty())
	})
	return t
}

func (t *tab) complain(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ended.Load() || !strings.Contains(what, "net::ERR_") {
		t.complaints = append(t.complaints, what)
	}
}

func (t *tab) resize(width, height int) {
	GinkgoHelper()
	Expect(t.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1})).To(Succeed())
}

func (t *tab) visit(path string) *tab {
	GinkgoHelper()
	Expect(t.Navigate(t.root + path)).To(Succeed())
	t.until(`document.readyState`, Equal("complete"))
	return t
}

// value returns that of an expression, as text.
func (t *tab) value(expression string) (string, error) {
	result, err := t.Timeout(10 * time.Second).Eval(`async () => String(await (` + expression + `))`)
	if err != nil {
		return "", err
	}
	return result.Value.Str(), nil
}

func (t *tab) until(expression string, matcher OmegaMatcher) {
	GinkgoHelper()
	Eventually(t.value).WithArguments(expression).Should(matcher, expression)
}

func all(selector string) string { return fmt.Sprintf(`[...document.querySelectorAll(%q)]`, selector) }

// textOf has the text of each element that matches, on one line.
func textOf(selector string) string {
	return all(selector) + `.map(e => e.textContent.replace(/\s+/g, " ").trim()).join("|")`
}

func (t *tab) shows(selector string, parts ...string) {
	GinkgoHelper()
	for _, part := range parts {
		t.until(textOf(selector), ContainSubstring(part))
	}
}

// press focuses an element and presses Enter, so every action is known to work from the keyboard.
func (t *tab) press(selector string) {
	GinkgoHelper()
	t.focus(selector)
	t.until(`window.left = true`, Equal("true"))
	Expect(t.Keyboard.Type(input.Enter)).To(Succeed())
	t.until(`!window.left && document.readyState`, Equal("complete"))
}

func (t *tab) focus(selector string) {
	GinkgoHelper()
	t.until(all(selector)+`.some(e => (e.focus(), e === document.activeElement))`, Equal("true"))
}

func (t *tab) choose(selector, value string) {
	GinkgoHelper()
	t.until(fmt.Sprintf(`%s.map(e => (e.value = %q, e.dispatchEvent(new Event("input", {bubbles: true})), e.value))`, all(selector), value), Equal(value))
}

func id(of string) string { return fmt.Sprintf(`[id=%q]`, of) }

func pageOf(job string) string { return "jobs/" + s.Name + "/" + job }
