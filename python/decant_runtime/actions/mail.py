"""Mail, sent through an SMTP server."""

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formataddr, formatdate
from typing import Any, Literal

from ..errors import JobError
from ..job import Job
from .transfers import as_failure, real_path

_TIMEOUT_SECONDS = 120


def send_mail(
    job: Job[Any],
    *,
    host: str | None,
    port: str | None = None,
    security: Literal["SSL", "TLS"] | None = None,
    user: str | None = None,
    password: str | None = None,
    sender: str | None = None,
    sender_name: str | None = None,
    to: str | None = None,
    cc: str | None = None,
    bcc: str | None = None,
    reply_to: str | None = None,
    subject: str | None = None,
    text: str | None = None,
    html: bool = False,
    attachment: str | None = None,
) -> None:
    """Blanks or commas part the addresses of a list."""
    if not job.platform.reaches("sending mail"):
        return
    if not (host and sender and to) or not (port or "0").isdecimal():
        raise JobError("mail", "it needs a server, a port that is a number, a sender and a recipient")
    message = EmailMessage()
    message["From"], message["Date"] = formataddr((sender_name, sender)), formatdate()
    message["Subject"] = " ".join((subject or "").splitlines())
    for header, addresses in {"To": to, "Cc": cc, "Bcc": bcc, "Reply-To": reply_to}.items():
        if addresses:
            message[header] = ", ".join(addresses.replace(",", " ").split())
    message.set_content(text or "", "html" if html else "plain")
    verified = ssl.create_default_context()
    with as_failure("mail"):
        if attachment:
            file = real_path(job, attachment)
            message.add_attachment(file.read_bytes(), "application", "octet-stream", filename=file.name)
        with (
            smtplib.SMTP_SSL(host, int(port or 0), timeout=_TIMEOUT_SECONDS, context=verified)
            if security == "SSL"
            else smtplib.SMTP(host, int(port or 0), timeout=_TIMEOUT_SECONDS)
        ) as server:
            if security == "TLS":
                server.starttls(context=verified)
            if user:
                server.login(user, password or "")
            server.send_message(message)
