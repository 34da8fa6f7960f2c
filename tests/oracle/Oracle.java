import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;

/** Does each line of stdin to a ThreadPoolExecutor, lets it settle, and prints its state as JSON. */
public final class Oracle {
    /** Runs until it is released or interrupted. */
    private static final class Body implements Runnable {
        final CountDownLatch release = new CountDownLatch(1);
        volatile Thread runner;
        volatile String outcome;

        @Override
        public void run() {
            runner = Thread.currentThread();
            try {
                release.await();
                outcome = "succeeded";
            } catch (InterruptedException stopped) {
                outcome = "cancelled";
            }
        }
    }

    private static final class Job extends FutureTask<Void> implements Comparable<Job> {
        final Body body;
        final int number, priority;
        Thread caller;
        volatile boolean toldToEnd;

        Job(Body body, int number, int priority) {
            super(body, null);
            this.body = body;
            this.number = number;
            this.priority = priority;
        }

        boolean isRunning() {
            return body.runner != null && body.outcome == null;
        }

        @Override
        public int compareTo(Job other) {
            return priority != other.priority ? other.priority - priority : number - other.number;
        }
    }

    private final List<Job> jobs = new ArrayList<>();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final ThreadPoolExecutor pool;
    private final RejectedExecutionHandler policy;
    private volatile int rejected;

    private Oracle(int core, int max, int keepAlive, String queue, String onFull) {
        policy = switch (onFull) {
            case "abort" -> new ThreadPoolExecutor.AbortPolicy();
            case "discard" -> new ThreadPoolExecutor.DiscardPolicy();
            case "discard-oldest" -> new ThreadPoolExecutor.DiscardOldestPolicy();
            case "caller-runs" -> new ThreadPoolExecutor.CallerRunsPolicy();
            default -> throw new IllegalArgumentException(onFull);
        };
        BlockingQueue<Runnable> line = switch (queue) {
            case "unbounded" -> new PriorityBlockingQueue<>();
            case "0" -> new SynchronousQueue<>();
            default -> new ArrayBlockingQueue<>(Integer.parseInt(queue));
        };
        pool = new ThreadPoolExecutor(core, max, keepAlive, TimeUnit.SECONDS, line,
                this::newThread, this::reject);
    }

    private Thread newThread(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    /** The JDK's own policy acts; this only notes which job it dropped. */
    private void reject(Runnable task, ThreadPoolExecutor executor) {
        Job job = (Job) task;
        List<Runnable> queued = new ArrayList<>(pool.getQueue());
        boolean shutDown = pool.isShutdown();
        rejected++;
        try {
            policy.rejectedExecution(task, executor);
        } catch (RejectedExecutionException refusal) {
            job.body.outcome = "rejected";
            return;
        }
        if (job.body.runner == job.caller) {
            return;
        }
        queued.add(job);
        queued.removeAll(pool.getQueue());
        for (Runnable dropped : queued) {
            ((Job) dropped).body.outcome = shutDown ? "rejected" : "discarded";
        }
    }

    private void submit(int priority) {
        Job job = new Job(new Body(), jobs.size(), priority);
        jobs.add(job);
        job.caller = newThread(() -> pool.execute(job));
        job.caller.start();
    }

    private void cancel(Job job, boolean evenIfRunning) {
        if (pool.remove(job)) {
            job.body.outcome = "cancelled";
        } else if (evenIfRunning) {
            job.toldToEnd = true;
            job.cancel(true);
        }
    }

    /** The setters refuse to pass through a state with core above max. */
    private void resize(int core, int max) {
        if (max >= pool.getCorePoolSize()) {
            pool.setMaximumPoolSize(max);
        }
        pool.setCorePoolSize(core);
        pool.setMaximumPoolSize(max);
    }

    private void shutdownNow() {
        for (Job job : jobs) {
            job.toldToEnd |= job.body.runner != job.caller;
        }
        for (Runnable drained : pool.shutdownNow()) {
            ((Job) drained).body.outcome = "cancelled";
        }
    }

    private void finish(Job job) {
        job.toldToEnd = true;
        job.body.release.countDown();
    }

    private void act(String[] words) {
        int first = words.length > 1 ? Integer.parseInt(words[1]) : 0;
        switch (words[0]) {
            case "submit" -> submit(first);
            case "finish" -> finish(jobs.get(first));
            case "cancel" -> cancel(jobs.get(first), true);
            case "cancel_if_queued" -> cancel(jobs.get(first), false);
            case "resize" -> resize(first, Integer.parseInt(words[2]));
            case "prestart_one" -> pool.prestartCoreThread();
            case "prestart" -> pool.prestartAllCoreThreads();
            case "shutdown" -> pool.shutdown();
            case "shutdown_now" -> shutdownNow();
            default -> throw new IllegalArgumentException(words[0]);
        }
    }

    private static boolean waitsForWork(Thread thread) {
        Object blocker = LockSupport.getBlocker(thread);
        Thread.State state = thread.getState();
        return (state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING)
                && !thread.isInterrupted() && blocker != null
                && (blocker instanceof Condition
                        || blocker.getClass().getName().contains("SynchronousQueue"));
    }

    /** The living threads if nothing is left to happen, else null. */
    private List<Thread> threadsAtRest() {
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        List<Thread> living = new ArrayList<>(threads), idle = new ArrayList<>(living);
        for (Job job : jobs) {
            if (job.isRunning() && !job.toldToEnd) {
                idle.remove(job.body.runner);
            } else if (job.body.outcome == null && !pool.getQueue().contains(job)) {
                return null;
            }
        }
        boolean resting = idle.stream().allMatch(Oracle::waitsForWork);
        return resting && (idle.isEmpty() || pool.getQueue().isEmpty()) ? living : null;
    }

    /** A leaving worker may wake one that was already looked at, so two looks must agree. */
    private void settle() {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        List<Thread> seen;
        while ((seen = threadsAtRest()) == null || !seen.equals(threadsAtRest())) {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("does not settle: " + pool);
            }
            LockSupport.parkNanos(50_000);
        }
    }

    private static String stateOf(Job job) {
        if (job.isRunning()) {
            return job.body.runner == job.caller ? "caller-runs" : "running";
        }
        return job.body.outcome == null ? "queued" : job.body.outcome;
    }

    private String report() {
        String state = pool.isTerminated() ? "terminated" : pool.isShutdown() ? "shutdown" : "running";
        return String.format("{\"jobs\":%s,\"begun\":%s,\"state\":\"%s\",\"workers\":%d,"
                + "\"active\":%d,\"queued\":%d,\"largest\":%d,\"completed\":%d,\"rejected\":%d}",
                jobs.stream().map(job -> '"' + stateOf(job) + '"').toList(),
                jobs.stream().filter(job -> job.body.runner != null).map(job -> job.number).toList(),
                state, pool.getPoolSize(), pool.getActiveCount(), pool.getQueue().size(),
                pool.getLargestPoolSize(), pool.getCompletedTaskCount(), rejected);
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        Oracle oracle = null;
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ");
            if (words[0].equals("create")) {
                oracle = new Oracle(Integer.parseInt(words[1]), Integer.parseInt(words[2]),
                        Integer.parseInt(words[3]), words[4], words[5]);
            } else {
                oracle.act(words);
            }
            oracle.settle();
            System.out.println(oracle.report());
        }
    }
}
