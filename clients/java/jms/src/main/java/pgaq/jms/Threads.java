package pgaq.jms;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** The provider's threads. */
final class Threads {
    private static final long IDLE_SECONDS = 5;
    private static final AtomicInteger COUNT = new AtomicInteger();

    private Threads() {
    }

    static Thread daemon(String job, Runnable body) {
        Thread thread = new Thread(body, "pgaq-" + job + "-" + COUNT.incrementAndGet());
        thread.setDaemon(true);
        return thread;
    }

    /** Runs tasks in order. It has a thread only while it has work, and so needs no shutdown. */
    static ExecutorService inOrder(String job) {
        return new ThreadPoolExecutor(0, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(),
                body -> daemon(job, body));
    }
}
