package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.ObjectMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;

final class PgaqObjectMessage extends PgaqMessage implements ObjectMessage {
    /** Empty for no object. */
    private byte[] serialized;
    /** Null while the bytes are this program's own, and so can be trusted. */
    private AllowedClasses allowed;
    /** What {@link #readAhead} has read, until somebody asks for it. Each later call gets a copy of its own. */
    private Serializable unclaimed;

    PgaqObjectMessage(byte[] serialized) {
        this.serialized = serialized;
    }

    static PgaqObjectMessage of(Serializable object) throws JMSException {
        PgaqObjectMessage message = new PgaqObjectMessage(new byte[0]);
        message.setObject(object);
        return message;
    }

    byte[] serialized() {
        return serialized;
    }

    void restrictTo(AllowedClasses classes) {
        allowed = classes;
    }

    /** By the time that the application asks for the object, the message may have been acknowledged. */
    void readAhead() throws MessageFormatException {
        unclaimed = deserialize();
    }

    private Serializable deserialize() throws MessageFormatException {
        return serialized.length == 0 ? null : (allowed == null ? AllowedClasses.ANY : allowed).read(serialized);
    }

    @Override
    Kind kind() {
        return Kind.OBJECT;
    }

    @Override
    Object body() throws JMSException {
        return getObject();
    }

    @Override
    public void clearBody() {
        super.clearBody();
        serialized = new byte[0];
        unclaimed = null;
    }

    @Override
    public void setObject(Serializable object) throws JMSException {
        requireWritable();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        if (object != null) {
            try (ObjectOutputStream output = new ObjectOutputStream(bytes)) {
                output.writeObject(object);
            } catch (IOException e) {
                throw Errors.badFormat(e);
            }
        }
        serialized = bytes.toByteArray();
        allowed = null;
        unclaimed = null;
    }

    @Override
    public Serializable getObject() throws JMSException {
        Serializable object = unclaimed == null ? deserialize() : unclaimed;
        unclaimed = null;
        return object;
    }
}
