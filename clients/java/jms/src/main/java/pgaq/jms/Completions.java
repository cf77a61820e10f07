package pgaq.jms;

import jakarta.jms.CompletionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.Message;
import java.lang.System.Logger.Level;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;

/** Calls a session's completion listeners, in the order of the sends and on a thread of their own. */
final class Completions {
    private ExecutorService executor;
    private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);
    private volatile Thread calling;

    synchronized void add(CompletionListener listener, Message message) {
        if (executor == null) {
            executor = Threads.inOrder("completions");
        }
        last = last.handleAsync((result, failure) -> call(listener, message), executor);
    }

    private Void call(CompletionListener listener, Message message) {
        calling = Thread.currentThread();
        try {
            listener.onCompletion(message);
        } catch (RuntimeException e) {
            Errors.LOG.log(Level.WARNING, "a completion listener has failed", e);
        } finally {
            calling = null;
        }
        return null;
    }

    boolean isCalling() {
        return calling == Thread.currentThread();
    }

    void await(String action) throws IllegalStateException {
        if (isCalling()) {
            throw new IllegalStateException("a completion listener cannot " + action);
        }
        CompletableFuture<Void> awaited;
        synchronized (this) {
            awaited = last;
        }
        awaited.exceptionally(failure -> null).join();
    }
}
