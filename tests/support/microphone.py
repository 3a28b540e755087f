"""A microphone that plays what it is given, when it is told. Chromium's own plays one file."""

import base64

from engine.hearing.recording import to_wav

SCRIPTED_MICROPHONE = """
navigator.mediaDevices.getUserMedia = async () => {
  const context = new AudioContext();
  const microphone = context.createMediaStreamDestination();
  const hum = new ConstantSourceNode(context, { offset: 0 });
  hum.connect(microphone);
  hum.start();
  window.utter = async (wav) => {
    const bytes = Uint8Array.from(atob(wav), (char) => char.charCodeAt(0));
    const buffer = await context.decodeAudioData(bytes.buffer);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(microphone);
    source.start();
    return performance.now();
  };
  await window.permission;
  return (window.microphone = microphone.stream);
};
0
"""


def utter(page, samples):
    """Returns the page's time as it begins."""
    return page.evaluate("wav => utter(wav)", base64.b64encode(to_wav(samples)).decode())
