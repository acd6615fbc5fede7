package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-rod/rod"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/browser"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const uiJobs, uiLines, uiSamples = 10_000, 100_000, 10

// longestFrame runs a script's steps, one for each frame, and gives the longest time between two, in milliseconds.
const longestFrame = `async () => {
	const frame = () => new Promise(requestAnimationFrame);
	let longest = 0, last = await frame();
	for (let i = 0; i < 100; i++) {
		%s;
		const now = await frame();
		[longest, last] = [Math.max(longest, now - last), now];
	}
	return longest;
}`

// ui times the dashboard in Chromium, with many jobs and a long log.
func (s *settings) ui(ctx context.Context) (err error) {
	f, err := fleet.Up(ctx, fleet.Options{Dir: filepath.Join(s.out, "fleets", "ui"), Workers: []string{"east"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Crashes(), f.Down()) }()
	talker := kit.Job(metav1.NamespaceDefault, "talker", kit.Nodes(1, 1), kit.RunFor(6), kit.Env(fleet.EnvLogRate, fmt.Sprint(uiLines/5)))
	if err := errors.Join(f.Hub.Client.Create(ctx, talker), poll.Until(ctx, "waiting for a job to end", func(ctx context.Context) error {
		if err := f.Hub.Client.Get(ctx, client.ObjectKeyFromObject(talker), talker); err != nil || lifecycle.Finished(talker) {
			return err
		}
		return errors.New("it has not")
	}), f.Hub.Store(ctx, fleet.JobsFolder, uiJobs-1, func(i int) client.Object {
		job := talker.DeepCopy()
		job.Name, job.UID = fmt.Sprint("job-", i), uidOf(1, i)
		return job
	})); err != nil {
		return err
	}
	if _, err := meter.Settle(ctx, f); err != nil {
		return err
	}
	chromium, stop, err := browser.Start()
	if err != nil {
		return err
	}
	defer stop()
	root, quit, err := browser.Dashboard(f.Hub)
	if err != nil {
		return err
	}
	defer quit()
	timing := rod.Try(func() {
		page := chromium.MustPage().Context(ctx).Timeout(poll.Limit).MustSetViewport(1280, 800, 1, false)
		shows := func(selector, text string, after func()) time.Duration {
			began := time.Now()
			after()
			page.MustEval(`async (selector, text) => {
				while (!RegExp(text).test(document.querySelector(selector)?.textContent)) await new Promise(requestAnimationFrame);
			}`, selector, text)
			return time.Since(began)
		}
		visit := func(path string) func() { return func() { page.MustNavigate(root + path).MustWaitLoad() } }
		fmt.Printf("Filling the cache of %d jobs, and the first list: %.1f s\n", uiJobs, shows("#pager", fmt.Sprint("of ", uiJobs), visit("jobs")).Seconds())
		var lists, changes []time.Duration
		for i := range uiSamples {
			lists = append(lists, shows("#pager", "of ", visit("jobs")))
			job := kit.Job(metav1.NamespaceDefault, fmt.Sprint("new-", i), kit.Suspend(true))
			changes = append(changes, shows("tbody", job.Name, func() { err = errors.Join(err, f.Hub.Client.Create(ctx, job)) }))
		}
		for what, times := range map[string][]time.Duration{"The list, once the cache is full": lists, "A new job, from its submission": changes} {
			fmt.Printf("%s: median %.0f ms, worst of %d %.0f ms\n", what, report.LatencyOf(times).Median, uiSamples, report.LatencyOf(times).Max)
		}
		took := shows("#log-note", "has ended", visit("jobs/default/talker/logs"))
		fmt.Printf("A log loads in %.1f s: %s\n", took.Seconds(), page.MustElement("#log-count").MustText())
		fmt.Printf("Its longest frame, jumping through all of it: %.0f ms\n", page.MustEval(fmt.Sprintf(longestFrame, `log.scrollTop = log.scrollHeight * i / 100`)).Num())
		fmt.Printf("And in searches: %.0f ms\n", page.MustEval(fmt.Sprintf(longestFrame,
			`history.replaceState(null, "", location.pathname + "?q=" + ["s", "step 9", "none", ""][i % 4]); (await import("./static/logs.js")).followLog()`)).Num())
	})
	return errors.Join(err, timing)
}
