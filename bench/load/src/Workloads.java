import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The five workloads. Each adds its figures to the result. */
final class Workloads {
    private static final int POLL_MILLIS = 2;
    private static final int PROGRESS_SECONDS = 10;

    private interface Step {
        void run() throws Exception;
    }

    /** The counters at one moment, or their growth between two. */
    private record Tally(double seconds, double serverCpu, double ownCpu, long heartbeats, long granted, long completed) {
        Tally minus(Tally t) {
            return new Tally(seconds - t.seconds, serverCpu - t.serverCpu, ownCpu - t.ownCpu,
                heartbeats - t.heartbeats, granted - t.granted, completed - t.completed);
        }
    }

    /** How one ask went: the time from ask to grant, and the calls that it took. */
    private record Wait(double seconds, int calls) {}

    private final Options options;
    private final Server server;
    private final Cluster cluster;
    private final Map<String, Object> result;
    private int probes;

    Workloads(Server server, Cluster cluster, Map<String, Object> result) {
        this.options = cluster.options;
        this.server = server;
        this.cluster = cluster;
        this.result = result;
    }

    void run() throws Exception {
        switch (options.workload) {
            case "churn" -> churn();
            case "idle" -> idle();
            case "latency" -> latency();
            case "full" -> full();
            default -> failover();
        }
        Check.sleep(0);
        Check.that(cluster.killed.sum() == 0, "the server had %d running containers killed", cluster.killed.sum());
    }

    private void churn() throws Exception {
        for (App app : cluster.apps) app.keepAsking(options.capacity() / options.apps);
        pass(options.warmup, Workloads::rest);
        // A slow server may still be filling the cluster for the first time, which is no steady state.
        Check.await("grants, and no completion yet", () -> cluster.completed() > 0 ? options.capacity() + 1
            : cluster.granted(), options.capacity() + 1);
        long[] granted = cluster.apps.stream().mapToLong(app -> app.granted).toArray();
        long[] completed = cluster.apps.stream().mapToLong(app -> app.completed).toArray();
        Tally window = measure(Workloads::rest);
        double containers = (window.granted + window.completed) / 2.0;
        result.put("granted_per_s", window.granted / window.seconds);
        result.put("completed_per_s", window.completed / window.seconds);
        result.put("cpu_us_per_container", 1e6 * window.serverCpu / containers);
        result.put("generator_us_per_container", 1e6 * window.ownCpu / containers);

        int starved = 0;
        for (int i = 0; i < options.apps; i++) {
            App app = cluster.apps.get(i);
            if (app.granted == granted[i] || app.completed == completed[i]) starved++;
        }
        Check.that(starved == 0, "%d applications made no progress in %d s", starved, options.seconds);
        cluster.apps.forEach(App::withdraw);
        for (App app : cluster.apps) Check.await("completions of an application", () -> app.completed, app.granted);
    }

    private void idle() throws Exception {
        fillTo(options.apps);
        pass(options.warmup, Workloads::rest);
        Tally window = measure(Workloads::rest);
        result.put("cpu_us_per_heartbeat", 1e6 * window.serverCpu / window.heartbeats);
    }

    private void latency() throws Exception {
        fillTo(options.apps);
        pass(options.warmup, this::probe);
        List<Wait> waits = new ArrayList<>();
        measure(() -> waits.add(probe()));
        List<Double> millis = waits.stream().map(wait -> 1000 * wait.seconds).sorted().toList();
        long metInCall = waits.stream().filter(wait -> wait.calls == 1).count();
        result.put("samples", waits.size());
        result.put("met_in_call", metInCall);
        result.put("met_in_call_percent", 100.0 * metInCall / waits.size());
        result.put("p50_ms", millis.get(millis.size() / 2));
        result.put("p99_ms", millis.get(millis.size() * 99 / 100));
        result.put("max_ms", millis.get(millis.size() - 1));
    }

    private void full() throws Exception {
        double emptyMb = server.usage().rssMb();
        result.put("fill_s", fillTo(options.capacity()));
        addBacklog();
        pass(options.warmup, Workloads::rest);
        Tally window = measure(Workloads::rest);
        result.put("running", cluster.granted());
        result.put("cpu_us_per_heartbeat", 1e6 * window.serverCpu / window.heartbeats);
        result.put("rss_bytes_per_container", (server.usage().rssMb() - emptyMb) * (1 << 20) / options.capacity());
    }

    private void failover() throws Exception {
        fillTo(options.capacity() / 2);
        result.put("running", cluster.granted());
        Check.sleep(3000); // Every container is reported as running.
        cluster.restarting = true;
        server.kill();
        long begin = System.nanoTime();
        result.put("restart_s", server.start());
        Check.await("node registrations", cluster.nodeRegistrations::sum, 2L * options.nodes);
        result.put("nodes_back_s", Check.since(begin));
        askOnce(cluster.apps.get(0), false);
        result.put("first_grant_s", Check.since(begin));
        result.put("recovery_cpu_s", server.usage().cpuSeconds());
        Check.await("application registrations", cluster.appRegistrations::sum, 2L * options.apps);
        cluster.restarting = false;
        recordMemory();

        // A server that forgot a running container now over-commits its node.
        fillTo(options.capacity());
        addBacklog();
        Check.sleep(4000);
    }

    /** Brings the number of lasting containers up to the total, in equal shares. Returns the seconds that took. */
    private double fillTo(int total) throws Exception {
        long begin = System.nanoTime();
        int missing = total - (int) cluster.granted();
        for (int i = 0; i < options.apps; i++) cluster.apps.get(i).ask((missing + i) / options.apps, false);
        Check.await("containers granted", cluster::granted, total);
        return Check.since(begin);
    }

    /** Asks for a whole cluster more. */
    private void addBacklog() {
        for (App app : cluster.apps) app.ask(options.capacity() / options.apps, false);
    }

    /** Times one ask, of each application in turn, after a random pause that unties it from the heartbeats. */
    private Wait probe() throws Exception {
        Check.sleep(ThreadLocalRandom.current().nextInt(5, 15));
        return askOnce(cluster.apps.get(probes++ % options.apps), true);
    }

    /** Asks for one container and polls for it. */
    private static Wait askOnce(App app, boolean brief) throws Exception {
        long begin = System.nanoTime();
        long target = app.granted + 1;
        int calls = 1;
        app.ask(1, brief);
        for (app.allocate(); app.granted < target; app.allocate()) {
            calls++;
            Check.that(Check.since(begin) < 120, "one ask on a cluster with room waited for two minutes");
            Check.sleep(POLL_MILLIS);
        }
        return new Wait(Check.since(begin), calls);
    }

    private static void rest() throws Exception {
        Check.sleep(100);
    }

    /** Repeats the step through the measured window, and records the figures that such workloads share. */
    private Tally measure(Step step) throws Exception {
        Tally window = pass(options.seconds, step);
        result.put("server_cores", window.serverCpu / window.seconds);
        result.put("generator_cores", window.ownCpu / window.seconds);
        result.put("heartbeats_per_s", window.heartbeats / window.seconds);
        recordMemory();
        return window;
    }

    private void recordMemory() {
        Usage usage = server.usage();
        result.put("rss_mb", usage.rssMb());
        result.put("peak_rss_mb", usage.peakRssMb());
    }

    /** Repeats the step for so many seconds. Its progress lines show whether the server has warmed up. */
    private Tally pass(int seconds, Step step) throws Exception {
        Tally first = tally();
        Tally last = first;
        while (now() - first.seconds < seconds) {
            step.run();
            if (now() - last.seconds < PROGRESS_SECONDS) continue;
            Tally previous = last;
            last = tally();
            Tally lap = last.minus(previous);
            System.err.printf("server %.3f cores, generator %.3f cores, %.0f heartbeats/s, %.0f grants/s%n",
                lap.serverCpu / lap.seconds, lap.ownCpu / lap.seconds, lap.heartbeats / lap.seconds,
                lap.granted / lap.seconds);
        }
        return tally().minus(first);
    }

    private Tally tally() {
        return new Tally(now(), server.usage().cpuSeconds(), Usage.of(ProcessHandle.current()).cpuSeconds(),
            cluster.heartbeats.sum(), cluster.granted(), cluster.completed());
    }

    private static double now() {
        return System.nanoTime() / 1e9;
    }
}
