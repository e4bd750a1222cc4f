// Drives CompreFace's own JavaScript client: URL KEY PHOTO_FOLDER.
import { CompreFace } from "@exadel/compreface-js-sdk";

const [url, key, folder] = process.argv.slice(2);
const { hostname, port } = new URL(url);
const client = new CompreFace(`http://${hostname}`, port);
// Its objects change their own base URL as they are used, so each call gets a fresh one.
const recognition = () => client.initFaceRecognitionService(key);
const faces = () => recognition().getFaceCollection();
const subjects = () => recognition().getSubjects();
const [known, again, stranger] = ["known", "again", "stranger"].map((name) => `${folder}/${name}.jpg`);

const out = { added: await faces().add(known, "Ada Lovelace", { det_prob_threshold: 0.8 }) };
out.known = await recognition().recognize(again, { face_plugins: "landmarks,calculator,age" });
out.stranger = await recognition().recognize(stranger, { limit: 0 });
out.verified = await faces().verify(again, out.added.image_id);
out.compared = await client.initFaceVerificationService(key).verify(known, stranger);
out.detected = await client.initFaceDetectionService(key).detect(known);
out.faces = await faces().list();
await subjects().add("Bo");
out.renamed = await subjects().rename("Bo", "Cy");
out.subjects = await subjects().list();
[out.deleted] = await faces().delete_multiple_images([out.added.image_id]);
await subjects().delete("Cy");
out.cleared = await subjects().deleteAll();
console.log(JSON.stringify(out));
