package pgaq.jms;

import java.time.Duration;

/** One consumer's wait for messages. */
final class Lull {
    /** Producers pay for each notification, so a shorter lull is only polled through. */
    private static final long LONG_ENOUGH = Duration.ofMillis(20).toNanos();
    private static final long FIRST_PAUSE = Duration.ofMillis(2).toNanos();

    private final String queue;
    private final Signal signal;
    private volatile long began;
    private volatile boolean lasts;
    private volatile boolean attended;

    Lull(String queue, Signal signal) {
        this.queue = queue;
        this.signal = signal;
    }

    String queue() {
        return queue;
    }

    /** Notes that there was no message, and gives the nanoseconds to wait. Each pause is twice the last. */
    long nextPause() {
        if (!lasts) {
            began = System.nanoTime();
            lasts = true;
        }
        attended = true;
        return Math.max(FIRST_PAUSE, System.nanoTime() - began);
    }

    /** A message has come. */
    void end() {
        lasts = false;
    }

    /** No thread is waiting any more, though one may soon go on. */
    void leave() {
        attended = false;
    }

    boolean isLong() {
        return attended && lasts && System.nanoTime() - began > LONG_ENOUGH;
    }

    void wake() {
        signal.raise();
    }
}
