"""The teacher's dashboard for one classroom: progress, accuracy per phone, reviews, exports."""
